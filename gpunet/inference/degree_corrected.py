"""Whether structure remains beyond node strength: the network's spectrum among its trades'."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from gpunet._core.seeds import Rng, as_seed
from gpunet.inference.outliers import Direction, Outliers, beyond_draws_anywhere
from gpunet.inference.spectra import Spectra, null_spectra
from gpunet.matrices.observed import Observed, observe
from gpunet.nulls.base import check_draws
from gpunet.nulls.trades import Trades
from gpunet_backends import Backend

LEAST_NODES = 4
_LEAST_LEVEL = 1e-6
_SMALL = 600  # nodes
_LARGE = 10**6  # stored weights
# Past these nodes and under this share of edges, sparse storage gives the same trades sooner.
_SPARSE_FROM, _SPARSE = 300, 0.1


@dataclass(frozen=True)
class DegreeCorrectedResult:
    """What one test of the spectrum found, once node strength was taken out.

    Attributes
    ----------
    statistic : float
        The standardised effect size: by how many of the null's standard deviations the eigenvalue
        that stood out most exceeds its mean there. Its sign is turned if `direction` is
        ``"disassortative"``.
    pvalue : float
        (1 + draws at least as extreme) / (1 + draws).
    direction : {"assortative", "disassortative"}
        Whether the excess is that of communities, or of groups that avoid their own kind.
    declined : str or None
        Why there was nothing to test, as a clause that can follow "because". The other fields are
        then None.
    effect_size : float
        That eigenvalue over its mean under the null.
    n_resamples : int
        How many networks the null drew.
    """

    statistic: float | None = None
    pvalue: float | None = None
    direction: Direction | None = None
    declined: str | None = None
    effect_size: float | None = None
    n_resamples: int | None = None

    @classmethod
    def of(cls, test: Outliers) -> Self:
        """The figures of a test."""
        z = test.standard_score * (1 if test.direction == "assortative" else -1)
        return cls(z, test.pvalue, test.direction, None, test.effect_size, test.draws)

    def rejects(self, alpha: float) -> bool:
        """Whether the test was made, and its p-value is at most `alpha`."""
        return self.pvalue is not None and self.pvalue <= alpha


def degree_corrected_test(
    network: Any,
    *,
    n_resamples: int | None = None,
    rng: Rng = 0,
    backend: str | Backend | None = None,
) -> DegreeCorrectedResult:
    """Test whether a network has more structure than the strengths of its nodes explain.

    Parameters
    ----------
    network : array, sparse array, or what `read_network` takes
        One undirected network, with weights of any sign. Pairs whose weight is NaN are left out.
    n_resamples : int, optional
        How many trades to draw: by default 199, or fewer for a large network.
    rng : int, numpy.random.Generator or None, default 0
        The seed. None is a fresh one.
    backend : str, optional
        As for `simulate`.

    Returns
    -------
    DegreeCorrectedResult
        With the `pvalue`, its `direction` and an `effect_size`.

    See Also
    --------
    community_test : Also asks whether that structure is one of distinct groups.

    Notes
    -----
    The weights are replaced by scores of their ranks. A mean that rises with both nodes'
    strengths is taken out, and the extreme eigenvalues of what is left are ranked among those of
    the draws of `gpunet.nulls.Trades`. The null is that the weights are independent given the
    strengths, so weights made from gatherings or correlations reject it with no groups.

    Examples
    --------
    >>> import networkx as nx
    >>> from gpunet.inference.degree_corrected import degree_corrected_test
    >>> result = degree_corrected_test(nx.karate_club_graph())
    >>> result.pvalue, result.direction
    (0.005, 'assortative')
    """
    observed = observe(network)
    _, trades = resamples(observed, n_resamples)
    spectra = traded_spectra(observed, trades, as_seed(rng), backend)
    if isinstance(spectra, str):
        return DegreeCorrectedResult(declined=spectra)
    return DegreeCorrectedResult.of(beyond_draws_anywhere(spectra))


def resamples(observed: Observed, asked: int | None, alpha: float = 0.05) -> tuple[int, int]:
    """How many shuffles to draw, and how many trades, which each cost several times as much."""
    if asked is not None:
        check_draws(asked)
        return int(asked), int(asked)
    shuffles, trades = (999, 199) if observed.n <= _SMALL else (199, 99)
    if observed.values.size > _LARGE:
        shuffles = trades = 24
    if alpha < _LEAST_LEVEL:
        raise ValueError(
            f"alpha is {alpha:g}, which would take {10 / alpha:.0e} null networks: "
            f"choose a level of at least {_LEAST_LEVEL:g}"
        )
    # A smaller level takes more in proportion, but never more than ten times the least that serve.
    most, growth = math.ceil(10 / alpha), max(0.05 / alpha, 1)
    shuffles, trades = (
        max(count, min(math.ceil((count + 1) * growth), most) - 1) for count in (shuffles, trades)
    )
    return shuffles, trades


def traded_spectra(
    observed: Observed, trades: int, seed: int, backend: str | Backend | None
) -> list[Spectra] | str:
    """`null_spectra` under trades among the nodes that have an edge, or why there are none."""
    weights = observed.matrix()
    linked = np.flatnonzero(degrees := (abs(weights) > 0).sum(axis=1))
    if len(linked) < LEAST_NODES:
        return f"only {len(linked)} nodes have edges, and the test needs {LEAST_NODES}"
    if observed.n > _SPARSE_FROM and degrees.mean() < _SPARSE * observed.n:
        observed = observe(sparse.csr_array(weights)[linked][:, linked])
    elif len(linked) < observed.n:
        observed = observe(weights[linked][:, linked])
    del weights
    return null_spectra(observed, Trades(), trades, seed, backend)
