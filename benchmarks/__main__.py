"""Run benchmarks and print their figures as rows of a Markdown table."""

import argparse
import importlib
from pathlib import Path

from benchmarks.harness import Figure

NAMES = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))


def row(benchmark: str, figure: Figure) -> str:
    unit = figure.unit if figure.unit in ("", "x", "%") else f" {figure.unit}"
    bounds = (("at least", figure.at_least), ("at most", figure.at_most))
    target = ", ".join(f"{word} {bound:,g}{unit}" for word, bound in bounds if bound is not None)
    value = f"{figure.value:,.0f}" if abs(figure.value) >= 100 else f"{figure.value:.3g}"
    measured = f"**{value}{unit}, a miss**" if figure.missed else f"{value}{unit}"
    return f"| {benchmark} | {figure.name} | {measured} | {target} | {figure.detail} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="any of: " + ", ".join(NAMES))
    chosen = parser.parse_args().names or NAMES
    if unknown := set(chosen) - set(NAMES):
        parser.error(f"no benchmark called {', '.join(sorted(unknown))}")
    print("| benchmark | figure | measured | target | detail |\n| --- | --- | --- | --- | --- |")
    for name in chosen:
        for figure in importlib.import_module(f"benchmarks.bench_{name}").run():
            print(row(name, figure), flush=True)


if __name__ == "__main__":
    main()
