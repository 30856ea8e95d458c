"""Keyframes' pixels to and from the JPEG bytes in which they are kept."""

import cv2
import numpy as np

from vidtarget.errors import DataError

QUALITY = 92


def encode(rgb: np.ndarray) -> bytes:
    """Compress a (height, width, 3) uint8 RGB picture."""
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()


def decode(jpeg: bytes) -> np.ndarray:
    """The (height, width, 3) uint8 RGB picture in a keyframe's bytes."""
    data = np.frombuffer(jpeg, np.uint8)
    rgb = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None
    if rgb is None:
        raise DataError("a keyframe's picture is damaged. Run `vt keyframes` again.")
    return rgb
