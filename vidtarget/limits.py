"""Stated limits. Each is far above real use, and input past one is refused before it is read."""

FRAME_PIXELS = 1 << 27
LINE_CHARACTERS = 1 << 24
FIELD_CHARACTERS = 1 << 23
TEXT_BYTES = 1 << 28
"""For formats that are parsed whole: JSON, TOML and subtitles. Tables are streamed."""
TABLE_COLUMNS = 1 << 20
STEPS = 256
"""Steps in one model, its parts included."""
