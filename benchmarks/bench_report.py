"""A report on 5,000 videos: its size, the time to make it, and how quickly the page answers.

The videos are the real web clips over and over, under new ids and with made-up titles. The page
stores every thumbnail separately, so the repeats save it nothing.
"""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks import harness
from benchmarks.harness import Figure
from vidtarget.store.keys import texts
from vidtarget.store.reading import open_rows
from vidtarget.store.writing import write_keyframes, write_table

VIDEOS = 5000
_TITLE = '{{"title": "A made-up title of the usual length, for the video number {}"}}'
_TIMED = """async action => {
    const start = performance.now();
    action();
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""
_SORTS = [f"document.querySelectorAll('th:not([hidden]) button')[{n}].click()" for n in range(7)]
_FILTERS = [
    f"Object.assign(document.getElementById('filter'), {{value: '{text}'}}).oninput()"
    for text in ("c", "ca", "car", "car 12", "")
]


def run(videos: int = VIDEOS) -> Iterator[Figure]:
    keyframes, features = (
        harness.made(f"report/{videos}-{source.name}", partial(_repeat, source, videos))
        for source in (harness.keyframes("webclips"), harness.features("webclips"))
    )
    campaigns = ("--campaigns", harness.ROOT / "docs" / "campaigns.toml")
    tables = [
        harness.made(f"report/{videos}-{words[0]}.h5", partial(_derive, features, words))
        for words in (("predict",), ("estimate",), ("intent", "--quick"), ("match", *campaigns))
    ]
    with TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        used = harness.vt("report", keyframes, *tables, "-o", page)
        yield Figure(f"report on {videos:,} videos", page.stat().st_size / 1e6, "MB", at_most=25)
        yield Figure("time to make it", used.seconds, "s")
        yield Figure("its peak memory", used.megabytes, "MB", at_most=2000)
        yield from _in_browser(page)


def _in_browser(report: Path) -> Iterator[Figure]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page()
        page.goto(report.as_uri(), timeout=120_000)
        loaded = page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart")
        yield Figure("opening it in Chromium", loaded / 1000, "s")
        page.locator("#filter").scroll_into_view_if_needed()
        for name, actions in (("sorting", _SORTS), ("filtering", _FILTERS)):
            times = [page.evaluate(f"({_TIMED})(() => {action})") for action in actions]
            detail = f"slowest of {len(times)}, until painted; median {median(times):.0f} ms"
            yield Figure(name, max(times), "ms", at_most=200, detail=detail)


def _derive(features: Path, words: tuple[object, ...], output: Path) -> None:
    harness.vt(words[0], features, *words[1:], "-o", output)


def _repeat(source: Path, videos: int, output: Path) -> None:
    file = open_rows(source)
    have = len(file.keys.videos)

    def copies() -> Iterator[Any]:
        for first in range(0, videos, have):
            numbers = np.arange(first, min(first + have, videos))
            block = file.read(file.keys.rows_of(numbers - first))
            renamed = replace(
                block.keys.videos,
                id=texts(f"video{number}" for number in numbers),
                metadata=texts(map(_TITLE.format, numbers)),
            )
            yield replace(block, keys=replace(block.keys, videos=renamed))

    (write_keyframes if file.kind == "keyframes" else write_table)(output, copies())
