"""Cartoon shots of six concepts, which differ in colour, in texture and in motion.

Tint, scale and clutter vary from shot to shot, and some shots borrow another concept's colours or
pattern, so that no single feature tells them all apart.
"""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

WIDTH, HEIGHT = 160, 120
MARGIN = 40
"""Pixels of backdrop beyond each side of the frame, for the camera to move over."""

Colour = tuple[int, int, int]
WHITE, BLACK, RED, YELLOW = (240, 240, 240), (20, 20, 20), (205, 35, 45), (245, 210, 40)

Pattern = Callable[[np.ndarray, np.ndarray], np.ndarray]
Figure = Callable[[np.ndarray, int, int], None]


def _pan(picture: np.ndarray, x: int, y: int) -> None:
    cv2.line(picture, (x, y), (x + 46, y + 14), BLACK, 6)
    cv2.circle(picture, (x, y), 28, BLACK, -1)
    cv2.ellipse(picture, (x, y), (18, 14), 20, 0, 360, WHITE, -1)
    cv2.circle(picture, (x + 2, y), 7, YELLOW, -1)


def _ball(picture: np.ndarray, x: int, y: int) -> None:
    cv2.circle(picture, (x, y), 18, WHITE, -1)
    for dx, dy in ((0, 0), (0, -13), (12, -4), (8, 11), (-8, 11), (-12, -4)):
        cv2.circle(picture, (x + dx, y + dy), 4, BLACK, -1)


def _boat(picture: np.ndarray, x: int, y: int) -> None:
    cv2.fillPoly(picture, [np.add([(0, -40), (0, 8), (26, 8)], (x, y))], WHITE)
    cv2.fillPoly(picture, [np.add([(-4, -32), (-4, 8), (-22, 8)], (x, y))], WHITE)
    cv2.fillPoly(picture, [np.add([(-30, 12), (32, 12), (20, 24), (-20, 24)], (x, y))], RED)


def _car(picture: np.ndarray, x: int, y: int) -> None:
    cv2.rectangle(picture, (x - 34, y - 4), (x + 34, y + 12), RED, -1)
    cv2.fillPoly(picture, [np.add([(-22, -4), (-14, -18), (10, -18), (20, -4)], (x, y))], RED)
    cv2.rectangle(picture, (x - 11, y - 14), (x + 9, y - 6), WHITE, -1)
    for dx in (-19, 19):
        cv2.circle(picture, (x + dx, y + 13), 8, BLACK, -1)


def _lipstick(picture: np.ndarray, x: int, y: int) -> None:
    cv2.fillPoly(picture, [np.add([(-7, -8), (-7, -24), (7, -36), (7, -8)], (x, y))], RED)
    cv2.rectangle(picture, (x - 9, y - 8), (x + 9, y + 6), YELLOW, -1)
    cv2.rectangle(picture, (x - 11, y + 6), (x + 11, y + 34), BLACK, -1)


def _muncher(picture: np.ndarray, x: int, y: int) -> None:
    cv2.ellipse(picture, (x, y), (16, 16), 0, 35, 325, YELLOW, -1)
    for dx in (24, 38, 52):
        cv2.circle(picture, (x + dx, y), 3, WHITE, -1)


SCENES: dict[str, tuple[Colour, Colour, Pattern, Figure, tuple[float, float]]] = {
    "cars": (
        (95, 95, 100),
        (225, 225, 210),
        lambda x, y: (y % 3 < 0.4) & (x % 3 < 1.8),
        _car,
        (1, 0),
    ),
    "cooking": (
        (225, 205, 170),
        (190, 80, 55),
        lambda x, y: (x // 1 + y // 1) % 2 == 0,
        _pan,
        (0.2, 0.2),
    ),
    "makeup": (
        (235, 160, 185),
        (250, 220, 225),
        lambda x, y: np.hypot(x % 2 - 1, y % 2 - 1) < 0.5,
        _lipstick,
        (0, 0.4),
    ),
    "sailing": (
        (30, 105, 185),
        (150, 200, 235),
        lambda x, y: (y + 0.25 * np.sin(3 * x)) % 1 < 0.25,
        _boat,
        (-0.4, 0),
    ),
    "soccer": ((45, 135, 55), (80, 175, 75), lambda x, y: x % 3 < 1.5, _ball, (0.7, -0.7)),
    "video games": (
        (15, 15, 35),
        (50, 70, 225),
        lambda x, y: (x % 3 < 0.3) | (y % 3 < 0.3),
        _muncher,
        (0, -1),
    ),
}
"""Each concept's two colours, the pattern that mixes them, its figure and its camera's drift."""


def shot(concept: str, frames: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """The frames of one shot, as (HEIGHT, WIDTH, 3) uint8 RGB."""
    *_, figure, drift = SCENES[concept]
    backdrop = _backdrop(concept, random)
    speed = random.uniform(0.5, 1)
    centre = np.array([WIDTH, HEIGHT]) * random.uniform(0.35, 0.65, 2)
    for progress in np.linspace(-1, 1, frames):
        offset = np.multiply(drift, progress * speed)
        left, top = np.rint(MARGIN + offset * MARGIN * 0.6).astype(int)
        picture = backdrop[top : top + HEIGHT, left : left + WIDTH].copy()
        figure(picture, *np.rint(centre + offset * 20).astype(int).tolist())
        yield picture


def _backdrop(concept: str, random: np.random.Generator) -> np.ndarray:
    ground, ink, pattern, *_ = SCENES[concept]
    if random.random() < 0.25:
        ground, ink, *_ = SCENES[random.choice(list(SCENES))]
    if random.random() < 0.25:
        pattern = SCENES[random.choice(list(SCENES))][2]
    y, x = np.mgrid[: HEIGHT + 2 * MARGIN, : WIDTH + 2 * MARGIN] / random.uniform(8, 18)
    tilt = random.normal(0, 0.2)
    inked = pattern(x + tilt * y + random.uniform(0, 3), y - tilt * x + random.uniform(0, 3))
    picture = np.where(inked[..., None], ink, ground).astype(np.float32)
    for _ in range(random.integers(2, 9)):
        centre, axes = random.integers(20, 200, 2).tolist(), random.integers(4, 24, 2).tolist()
        colour = random.integers(0, 256, 3).tolist()
        cv2.ellipse(picture, centre, axes, random.uniform(0, 180), 0, 360, colour, -1)
    picture = picture * random.uniform(0.7, 1.2) + random.normal(0, 22, 3)
    return np.clip(picture + random.normal(0, 4, (*x.shape, 1)), 0, 255).astype(np.uint8)
