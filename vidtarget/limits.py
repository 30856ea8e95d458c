"""Limits on input, as docs/scaling.md states them. Each is far above real use."""

FRAME_PIXELS = 1 << 27
LINE_CHARACTERS = 1 << 24
FIELD_CHARACTERS = 1 << 23
TEXT_BYTES = 1 << 28
"""For formats that are parsed whole: JSON, TOML, subtitles, runs and qrels."""
TABLE_COLUMNS = 1 << 20
STEPS = 256
"""Steps in one model, its parts included."""
TREC_FIELD_BYTES = 500

CONCEPTS = 5_000
PROMPTS = 100
"""For one concept."""

CAMPAIGNS = 2_000
TOPICS = 5_000
"""Different topics in one file of campaigns."""
TOPIC_CHARACTERS = 120

QUERY_CHARACTERS = 10_000
EMD_WORDS = 100
"""Different words in a query, for `--method emd`."""
