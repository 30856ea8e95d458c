"""Fixtures for every test: the real `vt` command and the optional folder of real data."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(os.environ.get("VT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("needs the real test data: set VT_TEST_DATA to its folder")
    return REAL_DATA


@pytest.fixture(scope="session")
def vt():
    """Run `vt` as a process, and check its exit code and that it shows no traceback."""

    def run(*words, code=0, stdin=None, env=None, cwd=None):
        done = subprocess.run(
            [sys.executable, "-m", "vidtarget", *map(str, words)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"VT_DEBUG": "1"} | (env or {}),
            cwd=cwd,
            timeout=900,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr
        return done

    return run
