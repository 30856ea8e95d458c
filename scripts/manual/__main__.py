"""Rewrite every generated page: `python -m scripts.manual`."""

from scripts.manual.pages import ROOT, generated

for name, text in generated().items():
    (ROOT / name).parent.mkdir(exist_ok=True)
    (ROOT / name).write_text(text, encoding="utf-8")
