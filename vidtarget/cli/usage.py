"""A command's parameters in plain terms, for `--help`, the man pages and the completions."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin


@dataclass(frozen=True)
class Parameter:
    flags: tuple[str, ...]
    """Such as `-o` and `--output`; none for an argument."""
    value: str
    """What stands for its value, such as `FILE`; empty for a switch."""
    summary: str
    choices: tuple[str, ...]
    default: str
    required: bool
    repeats: bool
    is_path: bool

    @property
    def heading(self) -> str:
        return f"{', '.join(self.flags)} {self.value}".strip()

    @property
    def help(self) -> str:
        choices = f"One of: {', '.join(self.choices)}." if self.choices else ""
        default = f"Default: {self.default}." if self.default else ""
        return " ".join(filter(None, (self.summary, choices, default)))


def parameters(command: Any) -> list[Parameter]:
    """Arguments, then options, ending with `--help`."""
    listed = [_describe(one) for one in command.params if not one.hidden]
    asks = Parameter(("-h", "--help"), "", "Show this help.", (), "", False, False, False)
    return [*sorted(listed, key=lambda one: bool(one.flags)), asks]


def synopsis(command: Any) -> str:
    """What follows the command's name: its arguments, and the options that it cannot do without."""
    words = []
    for one in parameters(command):
        if not one.flags:
            words.append(one.value if one.required else f"[{one.value}]")
        elif one.required:
            words.append(f"{one.flags[0]} {one.value}")
    return " ".join([*words, "[OPTIONS]"])


def _describe(parameter: Any) -> Parameter:
    types = _leaves(parameter.type_descriptor.annotation)
    is_option = parameter.param_type_name == "option"
    is_switch = is_option and parameter.is_flag
    flags = sorted([*parameter.opts, *parameter.secondary_opts], key=len) if is_option else []
    default = parameter.default
    value = parameter.metavar or (flags[-1].lstrip("-") if flags else parameter.name).upper()
    return Parameter(
        flags=tuple(flags),
        value="" if is_switch else value.strip("[]"),
        summary=parameter.help or "",
        choices=tuple(leaf for leaf in types if isinstance(leaf, str)),
        default="" if is_switch or default in (None, "", (), []) else str(default),
        required=parameter.required,
        repeats=parameter.multiple or parameter.nargs == -1,
        is_path=Path in types,
    )


def _leaves(annotation: Any) -> list[Any]:
    """The plain types and the choices inside an annotation."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [leaf for inner in get_args(annotation) for leaf in _leaves(inner)] or [annotation]
