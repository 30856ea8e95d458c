"""The manual's generated pages. They are written as Markdown, and man pages are made from that."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any

from scripts.manual import completions
from scripts.manual.roff import man_page
from vidtarget.cli import main, usage

ROOT = Path(__file__).resolve().parents[2]

CONVENTIONS = """\
Inputs come first, and `-o` names the output. Results go to stdout: tables on a terminal,
tab-separated text in a pipe, and JSON with `--json`. Progress, notes and errors go to stderr.
An output appears whole or not at all, and never replaces an input or a file that vt did not write.
"""
EXIT_STATUS = {"0": "Success.", "1": "Bad data.", "2": "Bad usage.", "130": "Interrupted."}
ENVIRONMENT = {
    "VT_CACHE": "The folder in which downloaded and prepared encoders are kept.",
    "VT_ENCODER": "A folder with the encoder's files, used instead of a download.",
    "VT_DEBUG": "If set, an unexpected failure prints its traceback.",
    "NO_COLOR": "If set, output has no colour.",
}


def generated() -> dict[str, str]:
    """The text of each generated file, by its path in the project."""
    top = main.build()
    commands = dict(top.commands)
    formats = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8").split("\n", 1)[1]
    files = {
        "docs/commands.md": _reference(commands),
        "man/vt.1": man_page("vt", 1, top.help, _overview(top)),
        "man/vt-formats.5": man_page(
            "vt-formats", 5, "The HDF5 files of vidtarget.", f"## Description\n{formats}"
        ),
        "completions/vt.bash": completions.bash(top),
        "completions/_vt": completions.zsh(top),
        "completions/vt.fish": completions.fish(top),
    }
    for name, command in commands.items():
        files[f"man/vt-{name}.1"] = man_page(f"vt-{name}", 1, main.summary_of(name), _page(command))
    return files


def _overview(top: Any) -> str:
    jobs = [
        f"### {job}\n\n"
        + _table("command", {f"vt {name}": main.summary_of(name) for name in names})
        for job, names in main.JOBS.items()
    ]
    others = ", ".join(f"`vt-{name}`(1)" for name in sorted(main.NAMES))
    sections = {
        "Synopsis": "`vt [OPTIONS] COMMAND [ARGUMENTS]`",
        "Description": CONVENTIONS,
        "Commands": "\n\n".join(jobs),
        "Options": _parameters(top),
        "Environment": _table("variable", ENVIRONMENT),
        "Exit status": _table("status", EXIT_STATUS),
        "See also": f"`vt-formats`(5), {others}",
    }
    return _sections(sections)


def _page(command: Any) -> str:
    sections = {
        "Synopsis": f"`vt {command.name} {usage.synopsis(command)}`",
        "Description": _description(command),
        "Options": _parameters(command),
        "Example": f"```text\n{command.epilog.strip()}\n```",
        "See also": "`vt`(1), `vt-formats`(5)",
    }
    return _sections(sections)


def _reference(commands: dict[str, Any]) -> str:
    parts = [
        "# Commands",
        "<!-- Generated from the commands by `make manual`. -->",
        CONVENTIONS.strip(),
        _table("exit status", EXIT_STATUS),
        _table("variable", ENVIRONMENT),
    ]
    for job, names in main.JOBS.items():
        parts.append(f"## {job}")
        for command in map(commands.__getitem__, names):
            parts += [
                f"### vt {command.name}",
                _description(command),
                f"`vt {command.name} {usage.synopsis(command)}`",
                _parameters(command, common=False),
                f"```text\n{command.epilog.strip()}\n```",
            ]
    return "\n\n".join(parts) + "\n"


def _description(command: Any) -> str:
    return inspect.cleandoc(command.help).replace("\b\n", "")


def _parameters(command: Any, *, common: bool = True) -> str:
    listed = usage.parameters(command)
    own = [one for one in listed if common or not {"--help", "--quiet"} & set(one.flags)]
    return _table("option", {one.heading: one.help for one in own})


def _table(subject: str, meanings: dict[str, str]) -> str:
    rows = [(subject, "meaning"), ("---", "---")]
    rows += [(f"`{name}`", meaning) for name, meaning in meanings.items()]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows
    )


def _sections(sections: dict[str, str]) -> str:
    return "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items())
