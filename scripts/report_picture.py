"""Make docs/report.png: the top of the report on the demo clip. Needs Chromium on the PATH."""

import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from scripts.demo_clip import render

DOCS = Path(__file__).resolve().parents[1] / "docs"
WIDTH, MARGIN = 1100, 14


def screenshot(report: Path) -> Image.Image:
    """The page down to the audience over time."""
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": WIDTH, "height": 2000})
        page.goto(report.as_uri())
        bottom = page.locator(".over-time").evaluate("card => card.getBoundingClientRect().bottom")
        picture = Image.open(BytesIO(page.screenshot()))
    return picture.crop((0, 0, WIDTH, round(bottom) + MARGIN))


def main() -> None:
    with TemporaryDirectory() as folder:
        clip, report = Path(folder, "clip.mp4"), Path(folder, "report.html")
        render(clip)
        words = ["score", clip, "--campaigns", DOCS / "campaigns.toml", "--report", report]
        subprocess.run([sys.executable, "-m", "vidtarget", *map(str, words)], check=True)
        screenshot(report).convert("RGB").save(DOCS / "report.png", optimize=True)


if __name__ == "__main__":
    main()
