"""Find uploaders' stated reasons in descriptions (Kofler et al. 2015, section III-A).

    python -m recipes.kofler2015.statements METADATA > statements.csv

The result has `video,description`, with just the reason as the description, ready for LDA.
"""

import csv
import re
import sys
from pathlib import Path

from recipes.common.script import run
from vidtarget.errors import DataError
from vidtarget.readers.metadata import read_entries
from vidtarget.readers.sheet import as_cell

_STATEMENT = re.compile(
    r"\bI\s+(?:uploaded|shared|posted)\s+(?:this|the)\s+video,?\s+because\b([^.!?\n]{1,500})",
    re.IGNORECASE,
)


def reason(description: str) -> str:
    """The rest of each sentence that starts "I uploaded this video because", or the like."""
    return ". ".join(filter(None, map(str.strip, _STATEMENT.findall(description))))


def main(metadata: str) -> None:
    reasons = ((e.video, reason(e.text("description"))) for e in read_entries(Path(metadata)))
    found = [(as_cell(video), as_cell(text)) for video, text in reasons if text]
    if not found:
        raise DataError(
            f'no description in {metadata} says "I uploaded this video because" or the like. '
            "Name another file with STATEMENTS=, or leave that empty."
        )
    csv.writer(sys.stdout, lineterminator="\n").writerows([("video", "description"), *found])


if __name__ == "__main__":
    run(main, __doc__)
