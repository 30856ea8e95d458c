"""`vt transcribe` as a whole process, on captions read aloud by espeak-ng over noise."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.harness import Figure
from vidtarget.encoders.voice import RATE
from vidtarget.media.audio import chunks
from vidtarget.media.write import write_clip
from vidtarget.readers.subtitles import read_cues

SENTENCES = 20
NOISE = 0.01


def run() -> Iterator[Figure]:
    if not shutil.which("espeak-ng"):
        raise SystemExit("This benchmark makes its speech with espeak-ng. Install it first.")
    lines = (harness.DATA / "webclips" / "queries.tsv").read_text("utf-8").splitlines()
    script = ". ".join(line.partition("\t")[2].capitalize() for line in lines[:SENTENCES])
    video = harness.made(f"speech-{SENTENCES}.mp4", lambda path: _read_aloud(script, path))
    seconds = sum(map(len, chunks(video))) / RATE
    for model in ("tiny", "base", "small"):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "speech.vtt")
            usage = harness.vt("transcribe", video, "-o", output, "--model", model)
            heard = " ".join(cue.text for cue in read_cues(output))
        detail = f"{seconds:.0f} s of speech in {usage.seconds:.1f} s and {usage.megabytes:,.0f} MB"
        yield Figure(f"{model}: speed over real time", seconds / usage.seconds, "x", detail=detail)
        yield Figure(f"{model}: word error rate, synthetic voice", _word_errors(script, heard))


def _read_aloud(script: str, path: Path) -> None:
    wave = path.with_suffix(".wav")
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", wave, script], check=True)
    speech = np.concatenate(list(chunks(wave)))
    noise = np.random.default_rng(0).normal(0, NOISE, len(speech))
    frames = [np.zeros((16, 16, 3), np.uint8)] * (len(speech) // RATE + 1)
    write_clip(path, frames, fps=1, audio=speech + noise)


def _word_errors(said: str, heard: str) -> float:
    """The fewest words to change, add or drop, as a share of those said."""
    truth, guess = (re.findall(r"[\w']+", text.lower()) for text in (said, heard))
    costs = list(range(len(guess) + 1))
    for word in truth:
        before, costs = costs, [costs[0] + 1]
        for index, other in enumerate(guess):
            costs.append(min(before[index] + (word != other), before[index + 1] + 1, costs[-1] + 1))
    return costs[-1] / len(truth)
