"""What the verdict on communities found."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from gpunet._core.aliases import Floats
from gpunet._core.seeds import json_seed
from gpunet.communities.result import Communities
from gpunet.communities.split import Split
from gpunet.inference import report
from gpunet.inference.degree_corrected import DegreeCorrectedResult
from gpunet.inference.outliers import Outliers
from gpunet.inference.verdict import Finding, conclude

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class CommunityResult:
    """What `community_test` found. Printing it gives the report.

    Attributes
    ----------
    has_communities : bool
        Whether there are groups with more weight within than between, beyond what node strength
        and dependence among the weights explain, which do not merely cut a continuum.
    verdict : str
        The conclusion in a sentence.
    pvalue : float
        The exact p-value for the null that the weights were dealt to the pairs at random.
    degree_corrected : DegreeCorrectedResult
        Whether structure remains beyond node strength.
    dependence_corrected : DegreeCorrectedResult
        Whether it also remains beyond what the `null` gives, or with no such null, whether some
        eigenvalues stand clear of the rest.
    null : str or None
        The name of the null that was given, or that came with the raw data.
    communities : Communities
        The groups, as from `find_communities`, but with the tests to say whether there are any:
        there are at least two if the last two tests reject, and one if not.
    lacks_gap : bool
        Whether the tests rejected with no `null`, but the nodes spread from one group into the next
        with no gap. The way that the weights were made could then explain the groups.
    split : Split
        The best two groups. It is a description, not a test.
    statistics : dict
        The paper's T1, T2 and T for triangles. One is None if its feature is constant.
    reading : {"weights", "spread", "ranks"}
        The transform of the weights in which the network stood out most from its shuffles.
    signal : float
        The signal in that transform, node strength included. The detection limit is 1.
    statistic, null_distribution : float and numpy.ndarray
        log10 of the evidence that `pvalue` ranks, for the network and for its shuffles.
    unobserved : int
        The pairs that were left out, since their weights are NaN.
    alpha, seed, backend, precision
        What to report so that others can repeat the test.
    """

    pvalue: float
    degree_corrected: DegreeCorrectedResult
    dependence_corrected: DegreeCorrectedResult
    null: str | None
    statistics: dict[str, float | None]
    reading: str
    signal: float
    communities: Communities
    lacks_gap: bool
    split: Split
    statistic: float
    null_distribution: Floats
    unobserved: int
    alpha: float
    seed: int
    backend: str
    spectra: tuple[Outliers, ...]
    """The second test and the third, for the plot, unless they declined."""
    could_be_distances: bool
    precision: str = "fast"

    @property
    def finding(self) -> Finding:
        """The conclusion that `verdict` puts in words."""
        return conclude(
            structure=self.pvalue <= self.alpha,
            beyond_strength=self.degree_corrected.rejects(self.alpha),
            beyond_dependence=self.dependence_corrected.rejects(self.alpha),
            assortative=self.degree_corrected.direction == "assortative",
            graded=self.communities.graded,
            lacks_gap=self.lacks_gap,
        )

    @property
    def has_communities(self) -> bool:
        """Whether the network was shown to have communities."""
        return self.finding is Finding.COMMUNITIES

    @property
    def verdict_pvalue(self) -> float:
        """The greater p-value of the last two tests, or 1 if what they found is no communities."""
        is_blurred = self.communities.graded or self.lacks_gap
        if is_blurred or self.degree_corrected.direction != "assortative":
            return 1.0
        return max(t.pvalue or 1.0 for t in (self.degree_corrected, self.dependence_corrected))

    @property
    def verdict(self) -> str:
        """The conclusion in a sentence."""
        return report.verdict(self)

    def plot(self) -> "Figure":
        """Draw the weights in the order of the groups, beside the test that decided.

        Returns
        -------
        matplotlib.figure.Figure
            To show in a notebook, or to save with its ``savefig``.
        """
        from gpunet.inference.picture import draw_verdict  # Matplotlib is slow to import.

        return draw_verdict(self)

    def facts(self) -> dict[str, Any]:
        """Give the findings, ready for JSON.

        Returns
        -------
        dict
            The attributes that are not arrays, the `advice` of the report, and `n_resamples`.
        """
        plain = "pvalue", "null", "statistics", "reading", "signal", "unobserved", "alpha"
        return {
            "verdict": self.verdict,
            "has_communities": self.has_communities,
            "advice": report.advice(self),
            "degree_corrected": asdict(self.degree_corrected),
            "dependence_corrected": asdict(self.dependence_corrected),
            "communities": self.communities.facts(),
            "lacks_gap": self.lacks_gap,
            "split": {name: getattr(self.split, name) for name in ("sizes", "within", "between")},
            "n_resamples": len(self.null_distribution),
            **{name: getattr(self, name) for name in (*plain, "backend", "precision")},
            "seed": json_seed(self.seed),
        }

    def __repr__(self) -> str:
        return report.report(self)
