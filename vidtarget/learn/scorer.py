"""What every classifier and regressor leaves behind: a few arrays, and one formula to use them.

    score = link(rows @ linear + kernel(rows, basis) @ dual + bias)

A linear model has no basis, and a kernel machine usually has no linear part. Calibration is
folded into the weights, so scoring needs nothing but this module.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from vidtarget.errors import DataError
from vidtarget.learn import kernels
from vidtarget.learn.probabilities import sigmoid, softmax
from vidtarget.store.table import dense


@dataclass(frozen=True)
class Scorer:
    """Turns (rows, dimensions) features into (rows, outputs) scores.

    Attributes:
        bias: (outputs,)
        linear: (dimensions, outputs)
        basis: (vectors, dimensions) support vectors or landmarks.
        dual: (vectors, outputs)
        link: `identity`, `sigmoid` (each output on its own) or `softmax` (a row sums to 1).
    """

    bias: np.ndarray
    linear: np.ndarray | None = None
    basis: np.ndarray | None = None
    dual: np.ndarray | None = None
    kernel: str = "linear"
    gamma: float = 0.0
    link: str = "identity"

    def __call__(self, rows: Any) -> np.ndarray:
        # The compiled loops do not check their bounds.
        if self.basis is not None and self.basis.shape[1:] != rows.shape[1:]:
            raise DataError(
                f"the model takes {self.basis.shape[-1]:,} columns, and the table has "
                f"{rows.shape[1]:,}. Give it a table like the one that it was trained on."
            )
        scores = np.empty((rows.shape[0], len(self.bias)), np.float32)
        for start in range(0, len(scores), kernels.BLOCK):
            block = slice(start, start + kernels.BLOCK)
            scores[block] = linked(self.link, self._decide(rows[block]))
        return scores

    def mixed(self, matrix: np.ndarray, shift: np.ndarray | float = 0.0) -> Self:
        """The scorer whose decision values are `these @ matrix + shift`."""
        return replace(
            self,
            bias=self.bias @ matrix + shift,
            linear=None if self.linear is None else self.linear @ matrix,
            dual=None if self.dual is None else self.dual @ matrix,
        )

    def settings(self) -> dict[str, Any]:
        return {"kernel": self.kernel, "gamma": float(self.gamma), "link": self.link}

    def arrays(self) -> dict[str, np.ndarray]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    @classmethod
    def restored(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """The inverse of `settings` and `arrays`. Other keys are passed over."""
        stored = {**settings, **arrays}
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})

    @cached_property
    def _compare(self) -> Callable[[np.ndarray], np.ndarray]:
        assert self.basis is not None
        return kernels.comparer(self.kernel, self.basis)

    def _decide(self, rows: Any) -> np.ndarray:
        # Sums run in float64: BLAS rounds differently for different numbers of rows, and in
        # float32 that would make a row's score depend on the rows beside it.
        decision = np.tile(self.bias.astype(np.float64), (rows.shape[0], 1))
        if self.linear is not None:
            decision += rows.astype(np.float64) @ self.linear
        if self.dual is not None:
            values = kernels.kernel_values(self.kernel, self._compare(dense(rows)), self.gamma)
            decision += values.astype(np.float64) @ self.dual
        return decision


@dataclass(frozen=True)
class Fit:
    """A trained scorer, each row's scores from the fold that left it out, and what was chosen."""

    scorer: Scorer
    held_out: np.ndarray
    chosen: dict[str, Any] = field(default_factory=dict)


def linked(link: str, decision: np.ndarray) -> np.ndarray:
    """Apply a link function to (rows, outputs) decision values."""
    if link == "sigmoid":
        return sigmoid(decision)
    return softmax(decision) if link == "softmax" else decision
