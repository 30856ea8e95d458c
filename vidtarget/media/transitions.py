"""Find the cuts and gradual transitions in a run of thumbnails.

Both need the pictures on either side to differ in a way that motion and lighting cannot explain.
A cut is such a change between two frames that stands out from the steps around it. A gradual
transition is one that is made directly and in place: in a dissolve, fade or wipe each part of the
picture goes straight from its old value to its new one, and following the motion does not help.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vidtarget.media import thumbnail
from vidtarget.media.change import Changes

# What counts as a change, in the units of the measures in `Changes`.
LEAST_LAYOUT = 8.0
NEW_COLOUR = 0.22
NEW_STRUCTURE = 0.2
UNRELATED_STRUCTURE = 0.27
NEW_TINT = 30.0

NEIGHBOURS = 5  # Steps on each side that say what is usual.
STANDS_OUT = 3.0  # A cut's step over the usual one. Half will do if all else is plainly new.
SPANS = (2, 4, 8, 12, 16, 24, 32, 48, 64, 96)  # Lengths, in frames, of the windows tried.
LEGS = 4  # Parts into which a window is divided, to measure the way from its start to its end.
DIRECT = 0.5  # From 0, for a way through unrelated pictures, to 1, for a straight line.
IN_PLACE = 0.65  # The share of a window's change that must remain when motion is followed.

# Seconds.
LONGEST_FLASH = 0.3
LONGEST_GRADUAL = 3.3
SHORTEST_SHOT = 0.06
SHORTEST_REST = 0.3  # How long a picture must stay, beside a gradual transition, to be a shot.


class Transition(NamedTuple):
    """Indices of the first frame of the new shot and of the frames `first:stop` that mix both."""

    at: int
    first: int
    stop: int


def find(thumbnails: np.ndarray, times: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The index of each frame that starts a new shot, and a mask of flashes and mixed frames.

    `thumbnails` is (frames, 3, height, width) and `times` is in seconds.
    """
    changes = Changes(thumbnails)
    spoilt = _flashes(changes, times)
    frames = np.flatnonzero(~spoilt)
    cuts = _cuts(changes, frames)
    found = [Transition(cut, cut, cut) for cut in frames[cuts].tolist()]
    for stretch in np.split(frames, cuts):
        found += _graduals(changes, stretch, times)
    found = _joined(sorted(found), changes, times)
    for _, first, stop in found:
        spoilt[first:stop] = True
    return [transition.at for transition in found], spoilt


def _differ(changes: Changes, a: int, b: int, structure: float) -> bool:
    """Whether two frames show different things, not one thing moved or lit anew."""
    plain = max(changes.contrast[a], changes.contrast[b]) < thumbnail.FLAT
    if plain and changes.layout(a, b) > LEAST_LAYOUT:
        return True
    return changes.tint(a, b) > NEW_TINT or changes.structure(a, b) > structure


def _flashes(changes: Changes, times: np.ndarray) -> np.ndarray:
    """Mark each burst of bright frames after which the earlier picture comes back."""
    flash = np.zeros(len(times), bool)
    brightness = changes.brightness
    for before in np.flatnonzero(np.diff(brightness) > LEAST_LAYOUT).tolist():
        if flash[before]:
            continue
        stop = np.searchsorted(times, times[before + 1] + LONGEST_FLASH, "right")
        for after in range(before + 2, min(max(stop, before + 3), len(times))):
            rise = brightness[before + 1 : after].max() - brightness[before]
            if brightness[after] - brightness[before] < rise / 4:
                flash[before + 1 : after] = not _differ(changes, before, after, UNRELATED_STRUCTURE)
                break
    return flash


def _cuts(changes: Changes, frames: np.ndarray) -> np.ndarray:
    """The positions in `frames` of those that follow a cut."""
    a, b = frames[:-1], frames[1:]
    layout, colour = changes.layout(a, b), changes.colour(a, b)
    steps = np.sqrt(layout * colour)
    runs = sliding_window_view(np.pad(steps, NEIGHBOURS), NEIGHBOURS)
    busy = np.sort(runs)[:, -2]  # The second largest, for the largest may be another cut.
    usual = (busy[: len(a)] + busy[NEIGHBOURS + 1 :]) / 2

    def is_cut(i: int) -> bool:
        if steps[i] > STANDS_OUT * usual[i]:
            return _differ(changes, a[i], b[i], NEW_STRUCTURE)
        return (
            colour[i] > NEW_COLOUR
            and _differ(changes, a[i], b[i], UNRELATED_STRUCTURE)
            and changes.drift(frames[i : i + 2]) > IN_PLACE * layout[i]
        )

    peaks = np.flatnonzero((layout > LEAST_LAYOUT) & (steps > STANDS_OUT / 2 * usual))
    return np.array([i + 1 for i in peaks.tolist() if is_cut(i)], int)


def _graduals(changes: Changes, frames: np.ndarray, times: np.ndarray) -> list[Transition]:
    """The gradual transitions among frames between which there is no cut."""
    windows = [w for span in SPANS for w in _direct_windows(changes, frames, times, span)]
    taken = np.zeros(len(frames), bool)
    found = []
    for _, start, end in sorted(windows, reverse=True):
        a, b = int(frames[start]), int(frames[end])
        if (
            not taken[start + 1 : end].any()
            and _differ(changes, a, b, UNRELATED_STRUCTURE)
            and changes.drift(frames[start : end + 1]) > IN_PLACE * changes.layout(a, b)
        ):
            taken[start : end + 1] = True
            found.append(_extent(changes, frames[start : end + 1]))
    return found


def _extent(changes: Changes, window: np.ndarray) -> Transition:
    """The part of a window in which the change is made, and where it is half made."""
    gone, to_go = changes.layout(window, window[0]), changes.layout(window, window[-1])
    progress = gone / (gone + to_go)
    at, first, stop = (int(window[(progress > share).argmax()]) for share in (0.5, 0.1, 0.9))
    return Transition(at, first, stop)


def _direct_windows(
    changes: Changes, frames: np.ndarray, times: np.ndarray, span: int
) -> list[tuple[float, int, int]]:
    """Merit, start and end of the windows over which the picture changes much, and directly."""
    starts = np.arange(0, len(frames) - span, max(span // LEGS, 1))
    a, b = frames[starts], frames[starts + span]
    layout = changes.layout(a, b)
    keep = (layout > 2 * LEAST_LAYOUT) & (times[b] - times[a] <= LONGEST_GRADUAL)
    keep[keep] = changes.colour(a[keep], b[keep]) > NEW_COLOUR
    starts, layout = starts[keep], layout[keep]
    legs = min(span, LEGS)
    stops = frames[starts[:, None] + np.arange(legs + 1) * (span // legs)]
    way = changes.layout(stops[:, :-1], stops[:, 1:]).sum(axis=1)
    direct = (legs * layout / way - 1) / (legs - 1)
    merit = layout * direct / span**0.1  # Of two windows that hold a whole change, the tighter.
    return [(merit[i], starts[i], starts[i] + span) for i in np.flatnonzero(direct > DIRECT)]


def _joined(found: list[Transition], changes: Changes, times: np.ndarray) -> list[Transition]:
    """Make one of two transitions that have no shot between them, as in a fade out and in."""
    cuts = {part.at for part in found if part.first == part.stop}
    joined = found[:1]
    for later in found[1:]:
        earlier = joined[-1]
        apart = times[later.at] - times[earlier.at]
        close = times[later.first] - times[earlier.stop] < SHORTEST_REST
        abrupt = sorted(cuts & {earlier.at, later.at})
        if apart < SHORTEST_SHOT:
            at = later.at
        elif close and (blank := _blank_between(earlier, later, changes.contrast)):
            at = blank
        elif len(abrupt) == 1 and apart < SHORTEST_REST:
            at = abrupt[0]
        elif not abrupt and close and apart < 3 * SHORTEST_REST:
            at = (earlier.at + later.at) // 2
        else:
            joined.append(later)
            continue
        joined[-1] = Transition(at, earlier.first, later.stop)
    return joined


def _blank_between(earlier: Transition, later: Transition, contrast: np.ndarray) -> int | None:
    """The frame at which the picture all but vanishes between two transitions, if it does."""
    between = contrast[earlier.stop : max(later.first, earlier.stop + 1)]
    ends = min(contrast[earlier.first - 1], contrast[later.stop])
    return earlier.stop + int(between.argmin()) if between.min() < ends / 3 else None
