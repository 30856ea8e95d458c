"""`vt score --report`: a page on videos whose keyframes and tables are in memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vidtarget.pipeline.executor import Workers
from vidtarget.pipeline.predict import AUDIENCE_OPS
from vidtarget.pipeline.report import MOST_DETAILED, by_shot, gather, picture_source
from vidtarget.pipeline.steps import run
from vidtarget.report import page
from vidtarget.report.material import Listed, Part
from vidtarget.report.page import is_report
from vidtarget.report.pictures import Reel
from vidtarget.store.keys import texts
from vidtarget.store.table import Block, Columns, Keyframes, Records, Table, concat

__all__ = ["ScoredVideo", "is_report", "write_scored"]


@dataclass(frozen=True)
class ScoredVideo:
    keyframes: Keyframes
    tables: Mapping[str, Table]
    """By the name of the model, which is the same for every video."""
    records: Sequence[Records] = ()
    """Its matches and breaks."""
    every_shot: bool = True


def write_scored(path: Path, videos: Sequence[ScoredVideo]) -> None:
    """Write the report on one or more videos straight to `path`: see `store.atomic`."""
    videos = list(_told_apart(videos))
    keyframes = concat([video.keyframes for video in videos])
    tables = {name: concat([video.tables[name] for video in videos]) for name in videos[0].tables}
    parts = [Part.held(Path(name).name, table) for name, table in tables.items()]
    if len(videos) <= MOST_DETAILED:
        parts += [
            Part.held(part.name, run(by_shot(part.step), keyframes, *tables.values()))
            for part in parts
            if part.step.op in AUDIENCE_OPS
        ]
    records = [one for video in videos for one in video.records]
    listed = [Listed("breaks", one) for one in records if one.topic == "breaks"]
    if matches := [one for one in records if one.topic == "matches"]:
        listed.append(Listed("your campaigns", _joined(matches)))
    material = gather(parts, [keyframes.keys], listed)
    material.sampled |= {v.keyframes.keys.videos.id[0] for v in videos if not v.every_shot}
    reel = Reel(keyframes.keys, lambda rows: [keyframes.jpegs[row] for row in rows])
    with Workers() as workers:
        pictures = picture_source(material, [reel], workers)
        page.write(path, material, pictures, title=None, files=[])


def _told_apart(videos: Sequence[ScoredVideo]) -> Iterator[ScoredVideo]:
    """Files in different folders may have one id. The later ones are numbered."""
    taken: Counter[str] = Counter()
    for video in videos:
        name = own = video.keyframes.keys.videos.id[0]
        while taken[name]:
            taken[own] += 1
            name = f"{own} ({taken[own]})"
        taken[name] += 1
        yield replace(
            video,
            keyframes=_renamed(video.keyframes, name),
            tables={model: _renamed(table, name) for model, table in video.tables.items()},
            records=[_renamed_records(records, name) for records in video.records],
        )


def _renamed(block: Block, name: str) -> Block:
    videos = replace(block.keys.videos, id=texts([name]))
    return replace(block, keys=replace(block.keys, videos=videos))


def _renamed_records(records: Records, name: str) -> Records:
    def renamed(columns: Columns) -> Columns:
        return {k: texts([name] * len(v)) if k == "video" else v for k, v in columns.items()}

    extras = {key: renamed(columns) for key, columns in records.extras.items()}
    return Records(
        records.topic, renamed(records.columns), extras, {**records.notes, "video": name}
    )


def _joined(matches: Sequence[Records]) -> Records:
    """The matches of several videos with the same campaigns, as one list."""

    def stacked(lists: Sequence[Columns]) -> Columns:
        return {name: np.concatenate([one[name] for one in lists]) for name in lists[0]}

    described = [one.extras["campaigns"] for one in matches]
    counts = {name: sum(one[name] for one in described) for name in ("fits", "blocked")}
    totals = {n: sum(one.notes[n] for one in matches) for n in ("videos", "unmatched", "blocked")}
    extras = {
        "blocked": stacked([one.extras["blocked"] for one in matches]),
        "campaigns": {**described[0], **counts},
    }
    columns = stacked([one.columns for one in matches])
    return Records("matches", columns, extras, {**matches[0].notes, **totals})
