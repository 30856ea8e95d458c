"""Where in a recording someone speaks, by the Silero voice activity detector (Silero Team, MIT).

Whisper invents words for silence and music, so it is shown only what passes this detector.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from vidtarget.encoders.runtime import import_runtime

RATE = 16_000
FRAME = 512  # Samples for which the detector gives one probability.
SURE = 0.9  # Speech reaches this probability somewhere; most knocks and breaths do not.
PASSAGE_SECONDS = 30  # Whisper hears this much at a time.
LONGEST_PAUSE_SECONDS = 4  # Whisper's times slip across a longer silence.


class Span(NamedTuple):
    """A stretch of speech, in samples from the start."""

    start: int
    end: int


def find_speech(blocks: Iterable[np.ndarray]) -> list[Span]:
    """The speech in consecutive blocks of 16 kHz mono; all but the last are whole `FRAME`s.

    Unbroken speech is divided at its pauses, so that each span fits a passage.
    """
    parts = [_detector().audio_forward(block) for block in blocks]
    if not parts:
        return []

    from silero_vad import get_speech_timestamps_from_probs

    chances = np.concatenate(parts)
    found = get_speech_timestamps_from_probs(
        chances,
        min_silence_duration_ms=300,
        speech_pad_ms=200,
        max_speech_duration_s=PASSAGE_SECONDS - 1,
    )
    spans = (Span(int(span["start"]), int(span["end"])) for span in found)
    return [span for span in spans if chances[span.start // FRAME : span.end // FRAME].max() > SURE]


def passages(spans: Sequence[Span]) -> Iterator[list[Span]]:
    """Group spans into the stretches that are transcribed together."""
    passage: list[Span] = []
    for span in spans:
        if passage and (
            span.end - passage[0].start > PASSAGE_SECONDS * RATE
            or span.start - passage[-1].end > LONGEST_PAUSE_SECONDS * RATE
        ):
            yield passage
            passage = []
        passage.append(span)
    if passage:
        yield passage


@cache
def _detector() -> Any:
    from silero_vad import load_silero_vad

    import_runtime()
    return load_silero_vad(sequence=True)
