"""The step that fuses tables. Its settings name the rule, and its arrays hold what was fitted:

`means_N` and `deviations_N` turn the columns of input N into z-scores, and `weights` is
(inputs, columns). Late rules give the columns of the first input, which the others must have too.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from vidtarget import limits
from vidtarget.errors import DataError, some
from vidtarget.learn import fusion
from vidtarget.store.join import join
from vidtarget.store.step import Step
from vidtarget.store.table import Matrix, Table, dense

EARLY = {"concat": fusion.concat, "outer": fusion.outer}
LATE = {
    "average": fusion.average,
    "max": fusion.maximum,
    "avgmax": fusion.avgmax,
    "product": fusion.product,
}
WEIGHTED = {
    "weighted-average": fusion.weighted_average,
    "weighted-product": fusion.weighted_product,
}


def build(inputs: Sequence[Step], rule: str) -> Step:
    """A step with nothing fitted."""
    return Step("fuse", {"rule": rule}, inputs=tuple(inputs))


def apply(step: Step, *tables: Table) -> Table:
    names = [table.step.describe() for table in tables]
    keys, rows = join([table.keys for table in tables], names)
    fuser = Fuser(step, [table.columns for table in tables], names)
    values = fuser([table.values[at] for table, at in zip(tables, rows, strict=True)])
    return Table(keys, fuser.columns, values, step)


class Fuser:
    """Applies a step to matrices whose rows are lined up. `names` are for messages."""

    def __init__(
        self, step: Step, columns: Sequence[Sequence[str]], names: Sequence[object]
    ) -> None:
        self.step, self.rule, self.names = step, step.settings["rule"], names
        self.orders: list[list[int] | None] = [None] * len(columns)
        if self.rule in EARLY:
            self.columns = _new_columns(self.rule, columns)
        else:
            self.columns = tuple(columns[0])
            self.orders = [
                _order(self.columns, own, names[0], name)
                for own, name in zip(columns, names, strict=True)
            ]

    def __call__(self, matrices: Sequence[Matrix]) -> Matrix:
        prepared = self.prepare(matrices)
        if self.rule in WEIGHTED:
            return WEIGHTED[self.rule](list(map(dense, prepared)), self.step.arrays["weights"])
        return (EARLY | LATE)[self.rule](prepared)

    def prepare(self, matrices: Sequence[Matrix]) -> list[Matrix]:
        """The values that the rule combines: normalised, and with their columns in one order."""
        arrays, multiplied = self.step.arrays, self.rule.endswith("product")
        prepared = []
        for at, (matrix, order) in enumerate(zip(matrices, self.orders, strict=True)):
            if f"means_{at}" in arrays:
                matrix = fusion.z_scores(matrix, arrays[f"means_{at}"], arrays[f"deviations_{at}"])
                matrix = fusion.squash(matrix) if multiplied else matrix
            elif multiplied and matrix.size and matrix.min() < 0:
                raise DataError(
                    f"{self.names[at]} has negative scores, and two of those multiply to a high "
                    "one. Use --normalise zscore, or --rule average."
                )
            prepared.append(matrix if order is None else matrix[:, order])
        return prepared


def _order(
    wanted: Sequence[str], own: Sequence[str], first: object, name: object
) -> list[int] | None:
    if different := set(wanted) ^ set(own):
        raise DataError(
            f"only one of {first} and {name} has {some(sorted(different))}, so their scores "
            "cannot be combined. Score the same concepts in both, or use --rule concat."
        )
    positions = {column: at for at, column in enumerate(own)}
    return None if tuple(own) == wanted else [positions[column] for column in wanted]


def _new_columns(rule: str, columns: Sequence[Sequence[str]]) -> tuple[str, ...]:
    count = (math.prod if rule == "outer" else sum)(map(len, columns))
    if count > limits.TABLE_COLUMNS:
        raise DataError(
            f"the fused table would have {count:,} columns, and the limit is "
            f"{limits.TABLE_COLUMNS:,}. Reduce a feature first, as --kind plsa does."
        )
    if rule == "outer":
        return tuple(map("*".join, itertools.product(*columns)))
    plain = tuple(itertools.chain(*columns))
    if len(set(plain)) == count:
        return plain
    return tuple(f"{number}:{name}" for number, own in enumerate(columns, 1) for name in own)
