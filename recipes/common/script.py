"""Running a recipe's script as `vt` runs a command: UTF-8 out, and no traceback."""

import inspect
import io
import sys
from collections.abc import Callable

from vidtarget.errors import DataError


def run(main: Callable[..., None], usage: str | None) -> None:
    try:
        inspect.signature(main).bind(*sys.argv[1:])
    except TypeError:
        sys.exit(usage)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        main(*sys.argv[1:])
    except DataError as error:
        sys.exit(f"error: {error}")
