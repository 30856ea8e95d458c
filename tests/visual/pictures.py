"""Generated images and clips with known content."""

import cv2
import numpy as np
from hypothesis import strategies as st


def texture(height, width, seed=0, grain=6):
    """Smooth coloured blobs, about `grain` pixels wide."""
    shape = height // grain + 2, width // grain + 2, 3
    coarse = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    fine = cv2.resize(coarse, None, fx=grain, fy=grain, interpolation=cv2.INTER_CUBIC)
    return np.ascontiguousarray(fine[:height, :width])


def textures(most=40):
    sides = st.integers(1, most)
    return st.builds(texture, sides, sides, st.integers(0, 99), st.integers(1, 12))


def sliding(count, right=1, down=0, seed=0, size=(120, 160)):
    """Frames in which a textured square moves by whole pixels over a still background."""
    background, square = texture(*size, seed), texture(40, 40, seed + 100)
    for number in range(count):
        frame = background.copy()
        top, left = 10 + down * number % 70, 10 + right * number % 110
        frame[top : top + 40, left : left + 40] = square
        yield frame
