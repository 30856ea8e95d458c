"""Published model files: from a folder that the user names, or from the Hugging Face hub."""

import errno
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidtarget.errors import DataError
from vidtarget.messages import log, progress


@dataclass(frozen=True)
class Source:
    """A model at a pinned revision. `files` gives the SHA-256 of each file that we read."""

    repository: str
    revision: str
    megabytes: int
    variable: str
    files: dict[str, str]

    @property
    def name(self) -> str:
        return f"{self.repository.rpartition('/')[2]}-{self.revision[:8]}"

    @property
    def by_hand(self) -> str:
        """How to supply the model on a machine with no network."""
        return (
            f"copy {', '.join(self.files)} from https://huggingface.co/{self.repository}/tree/"
            f"{self.revision} into a folder and set {self.variable} to it"
        )


def fetch(source: Source) -> dict[str, Path]:
    """Find each of the model's files, downloading those that are missing or damaged."""
    if folder := os.environ.get(source.variable):
        return {
            name: _from_folder(source, Path(folder).expanduser() / name) for name in source.files
        }

    from huggingface_hub import try_to_load_from_cache

    paths = {}
    for name, digest in source.files.items():
        found = try_to_load_from_cache(source.repository, name, revision=source.revision)
        if isinstance(found, str) and _digest(Path(found)) == digest:
            paths[name] = Path(found)
    missing = [name for name in source.files if name not in paths]
    if missing:
        log.info(f"Downloading {source.repository} ({source.megabytes:,} MB), this once.")
    return paths | {name: _download(source, name) for name in missing}


def _from_folder(source: Source, path: Path) -> Path:
    if not path.is_file():
        fault = "is missing"
    elif _digest(path) != source.files[path.name]:
        fault = f"is incomplete or not that of {source.repository}"
    else:
        return path
    raise DataError(
        f"{source.variable} names a folder whose {path} {fault}.\n"
        f"Unset {source.variable} to download the model, or {source.by_hand}."
    )


def _download(source: Source, name: str) -> Path:
    from huggingface_hub import constants, hf_hub_download

    def bar(**options: Any) -> Any:
        initial = options.get("initial", 0)
        return progress(name, options.get("total"), initial=initial, unit="B", unit_scale=True)

    try:
        path = Path(hf_hub_download(source.repository, name, revision=source.revision))
        if _digest(path) != source.files[name]:
            hf_hub_download(source.repository, name, revision=source.revision, force_download=True)
    except Exception as error:
        raise DataError(str(error)) from error
    return path


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
