"""What `mantel_test` found, and its report."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.seeds import json_seed
from gpunet._core.text import counted, printable, table
from gpunet.readers.messages import quoted


class Term(NamedTuple):
    """One network of the regression: its `coefficient`, partial `correlation` and `pvalue`."""

    name: str
    coefficient: float
    correlation: float
    pvalue: float


@dataclass(frozen=True, repr=False, eq=False)
class MantelResult:
    """What `mantel_test` found. Printing it gives a report.

    Attributes
    ----------
    statistic, pvalue : float
        The correlation of the two networks, given any controls, and its p-value.
    null_distribution : numpy.ndarray
        The correlation after each relabelling. It is NaN where the pairs that were then compared
        had constant weights, which counts as extreme.
    terms : tuple of Term
        The regression of the first network on the second and on each control, in that order. Each
        has a `name`, a `coefficient`, a partial `correlation` and a `pvalue`.
    intercept, r_squared : float
        The rest of that regression. With Spearman's method it is of ranks on ranks.
    method, alternative : str
        As they were asked for.
    nodes, pairs : int
        How many were compared.
    left_out : dict
        For each network, the names of its nodes that were not compared.
    pendant_pairs : int
        The pairs that ``unshared="auto"`` left out of the estimates, as some node's only edge.
    seed, backend
        What to report so that others can repeat the test.
    """

    statistic: float
    pvalue: float
    null_distribution: Floats
    terms: tuple[Term, ...]
    intercept: float
    r_squared: float
    method: str
    alternative: str
    nodes: int
    pairs: int
    left_out: dict[str, list[str]]
    pendant_pairs: int
    seed: int
    backend: str

    def facts(self) -> dict[str, Any]:
        """Give the result ready for JSON, with `n_resamples` in place of the draws."""
        facts = {name: value for name, value in vars(self).items() if name != "null_distribution"}
        terms = [
            term._asdict() | {"correlation": None if np.isnan(term[2]) else term.correlation}
            for term in self.terms
        ]
        draws = len(self.null_distribution)
        return facts | {"terms": terms, "n_resamples": draws, "seed": json_seed(self.seed)}

    def __repr__(self) -> str:
        controls, draws = len(self.terms) - 1, counted(len(self.null_distribution), "relabelling")
        given = f" given {counted(controls, 'control')}" if controls else ""
        lines = [
            f"{self.method.title()} correlation {self.statistic:.4f}{given}, "
            f"p = {self.pvalue:.3g} ({self.alternative}, {draws})",
            f"Compared {counted(self.pairs, 'pair')} among {counted(self.nodes, 'node')}",
        ]
        lines += [
            printable(f"Left out of {network}: {counted(len(names), 'node')} ({quoted(names)})")
            for network, names in self.left_out.items()
            if names
        ]
        if self.pendant_pairs:
            pendant = counted(self.pendant_pairs, "pair")
            lines.append(f"Left out of the estimate: {pendant}, each some node's only edge")
        return "\n".join([*lines, self._regression()] if controls else lines)

    def _regression(self) -> str:
        rows = [
            [term.name, f"{term.coefficient:.4g}", f"{term.correlation:.4f}", f"{term.pvalue:.3g}"]
            for term in self.terms
        ]
        headings = ["Term", "Coefficient", "Partial correlation", "p"]
        return (
            f"{table([headings, *rows, ['intercept', f'{self.intercept:.4g}']])}\n"
            f"These explain {self.r_squared:.1%} of the variance of the first graph's "
            f"{'ranks' if self.method == 'spearman' else 'weights'}."
        )
