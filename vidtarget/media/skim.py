"""Decide which frames of a large video need not be decoded, and keep count of them."""

import heapq
from collections import deque

from av.packet import Packet

RECENT = 8  # Packets.
SUDDEN = 1.5  # A packet this many times as large as any recent one may hold a cut.
WATCH = 4  # Packets decoded after it: the frames shown just before it come next in the stream.


class Skimmer:
    """Follows the packets sent to a decoder that may drop some, each of which is one frame."""

    def __init__(self) -> None:
        self._sizes = deque([0], maxlen=RECENT)
        self._watch = 2 * RECENT
        self._pending: list[int] = []

    def may_skip(self, packet: Packet) -> bool:
        """Note the next packet, and say whether it may be dropped."""
        if packet.pts is not None and not packet.is_discard:
            heapq.heappush(self._pending, packet.pts)
        if packet.is_keyframe or packet.size > SUDDEN * max(self._sizes):
            self._watch = max(self._watch, WATCH)
        if not packet.is_keyframe:
            self._sizes.append(packet.size)
        self._watch -= 1
        return self._watch < 0

    def skipped_before(self, stamp: int | None) -> int:
        """How many frames were dropped since the last one, given the stamp of the next."""
        skipped = 0
        while stamp is not None and self._pending and self._pending[0] <= stamp:
            if heapq.heappop(self._pending) == stamp:
                break
            skipped += 1
        return skipped
