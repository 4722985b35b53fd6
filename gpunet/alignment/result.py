"""What `alignment_strength` found, as numbers and in words."""

from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gpunet.alignment.interval import Interval
from gpunet.network import counted
from gpunet.readers.reading import quoted


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """The alignment of two graphs. Printing it gives a report.

    Attributes
    ----------
    plain, balanced, modified
        The three alignment strengths: 1 for equal graphs, and near 0 for a random alignment.
    headline
        Which of them to report, as `estimate` does: ``"modified"``, or ``"plain"`` where the
        densities differ by more than the model allows.
    interval, confidence
        The interval for the total correlation ϱ_T. It is None after a matcher, which inflates it.
    pvalue, null
        The chance of a plain strength this high under ``"relabelling"`` or, with a matcher, under
        ``"rewiring"``. With ``"relabelling bound"`` it is an upper bound, and nothing was drawn.
    null_distribution
        The plain strength of each draw from that null.
    density_pvalue
        The two-sided p-value of equal densities, by the exact sign test on the disagreements.
    nodes, pairs, edges, common_edges, disagreements
        What was compared: N `pairs` among the `nodes`, and each graph's `edges` among those pairs.
    left_out
        For each graph, the names of the nodes that were not compared.
    """

    plain: float
    balanced: float
    modified: float
    headline: Literal["plain", "modified"]
    interval: Interval | None
    confidence: float
    pvalue: float
    null: Literal["relabelling", "relabelling bound", "rewiring"]
    null_distribution: NDArray[np.float64]
    density_pvalue: float
    nodes: int
    pairs: int
    edges: tuple[int, int]
    common_edges: int
    disagreements: int
    left_out: tuple[list[str], list[str]]
    seed: int
    backend: str

    @property
    def estimate(self) -> float:
        """The `headline` strength."""
        return self.plain if self.headline == "plain" else self.modified

    def facts(self) -> dict[str, Any]:
        """The result, ready for JSON."""
        facts = {field.name: getattr(self, field.name) for field in fields(self)}
        draws = facts.pop("null_distribution")
        null_mean = float(draws.mean()) if len(draws) else None
        return {
            "estimate": self.estimate,
            **facts,
            "n_resamples": len(draws),
            "null_mean": null_mean,
        }

    def __repr__(self) -> str:
        return f"<Alignment of strength {self.estimate:.4f}, p-value {self.pvalue:.3g}>"

    def __str__(self) -> str:
        lines = [f"Alignment strength {self.estimate:.4f} ({self.headline})"]
        if self.interval:
            low, high = self.interval
            lines[0] += f", {100 * self.confidence:g}% interval {low:.4f} to {high:.4f}"
        lines += [
            f"Plain {self.plain:.6f}, balanced {self.balanced:.6f}, modified {self.modified:.6f}",
            self._test(),
            f"Compared {counted(self.pairs, 'pair')} among {counted(self.nodes, 'node')}: "
            f"{self.edges[0]:,} and {self.edges[1]:,} edges, {self.common_edges:,} in common",
        ]
        lines += [
            f"Left out of the {which} graph: {counted(len(names), 'node')} ({quoted(names)})"
            for which, names in zip(("first", "second"), self.left_out, strict=True)
            if names
        ]
        return "\n".join([*lines, *self._notes()])

    def _test(self) -> str:
        draws = len(self.null_distribution)
        if self.null == "relabelling bound":
            return (
                f"p <= {self.pvalue:.3g} against random relabelling. This is a bound, as the "
                "graphs are large: ask for a number of resamples to get the p-value itself"
            )
        if self.null == "relabelling":
            return f"p = {self.pvalue:.3g} against {counted(draws, 'random relabelling')}"
        return f"p = {self.pvalue:.3g} against matching {counted(draws, 'rewired graph')}"

    def _notes(self) -> list[str]:
        notes = []
        if self.null == "rewiring":
            notes.append(
                f"The matcher reaches {self.null_distribution.mean():.4f} on average on unrelated\n"
                "graphs with these degrees. Judge the strength against that, not against 0."
            )
        if self.headline == "plain":
            first, second = (edges / self.pairs for edges in self.edges)
            chance = f"p = {self.density_pvalue:.2g}" if self.density_pvalue else "p < 1e-300"
            notes.append(
                f"The densities, {first:.3g} and {second:.3g}, differ by more than the model "
                f"allows ({chance}).\nBalancing would shift the estimate, so the headline is the "
                "plain strength."
            )
        if any(edges in (0, self.pairs) for edges in self.edges):
            notes.append(
                "A graph is empty or complete, so every alignment is as good as this one.\n"
                "If the network is weighted, choose a threshold."
            )
        return notes
