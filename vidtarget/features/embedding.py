"""The default feature: each keyframe's SigLIP embedding, 768 numbers of unit length."""

from vidtarget import cores
from vidtarget.encoders import siglip
from vidtarget.media import jpeg
from vidtarget.store.step import Step
from vidtarget.store.table import Keyframes, Table

COLUMNS = tuple(f"embedding:{index}" for index in range(siglip.DIMENSIONS))


def settings(kind: str) -> dict[str, str]:
    return {"encoder": siglip.IDENTITY}


def extract(block: Keyframes, step: Step) -> Table:
    values = siglip.embed_images(map(jpeg.decode, block.jpegs), threads=cores.available())
    return Table(block.keys, COLUMNS, values, step)
