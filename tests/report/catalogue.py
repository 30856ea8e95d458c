"""What is known of the made-up catalogue, and how to look at a report's pictures."""

import re
from base64 import b64decode

import cv2
import numpy as np

COUNT = 40
HOSTILE = "</script><b id=\"injected\" onclick='x'>{{ 7*7 }} &amp; =1+1</b><!--"


def video_id(number):
    return f"clip{number}"


def colour(number, shot):
    return (6 * number, 200 * shot, 120)


def female_share(number):
    """Of women aged 18-24. Everyone else is a man aged 45-54."""
    return (number + 1) / 50


def colours(html):
    """The mean red, green and blue of each picture in some HTML."""
    found = re.findall(r"data:image/webp;base64,([\w+/=]+)", html)
    pictures = (np.frombuffer(b64decode(text), np.uint8) for text in found)
    return [cv2.imdecode(data, cv2.IMREAD_COLOR_RGB).mean(axis=(0, 1)) for data in pictures]
