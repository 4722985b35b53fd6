"""The verdict on communities: its three tests, and a description of the network."""

import math
from typing import Any

from gpunet._core.arguments import check_probability
from gpunet._core.seeds import Rng, as_seed
from gpunet.communities.finding import weights_and_nodes
from gpunet.communities.grouping import Grouping
from gpunet.inference.battery import TRANSFORMS, run_battery
from gpunet.inference.community_result import CommunityResult
from gpunet.inference.degree_corrected import (
    LEAST_NODES,
    DegreeCorrectedResult,
    resamples,
    traded_spectra,
)
from gpunet.inference.outliers import (
    Outliers,
    beyond_draws,
    beyond_draws_anywhere,
    beyond_the_rest,
)
from gpunet.inference.spectra import null_spectra
from gpunet.matrices.observed import Observed, observe
from gpunet.matrices.stack import Stack
from gpunet.nulls.given import as_null, draws_of
from gpunet.readers.network import Network
from gpunet.statistics.base import own_values
from gpunet.statistics.cycle import Cycle
from gpunet_backends import Backend

PAPER_STATISTICS = {"T1": Cycle(moments=1), "T2": Cycle(moments=2), "T": Cycle(moments=(1, 2))}


def community_test(
    network: Any,
    *,
    null: Any = None,
    n_resamples: int | None = None,
    alpha: float = 0.05,
    rng: Rng = None,
    backend: str | Backend | None = None,
) -> CommunityResult:
    """Test whether a weighted network has communities.

    Parameters
    ----------
    network : array, sparse array, or what `read_network` takes
        One undirected network, in which a greater weight is a closer tie. Weights may have any
        sign. Pairs whose weight is NaN are left out.
    null : Null, callable, or networks, optional
        How the network would look with no groups, as for `permutation_test`: a null, a function
        ``(weights, rng) -> weights``, or networks as a stack ``(m, n, n)`` or a list. By default
        it is the network's own `null`, if it was made from raw data.
    n_resamples : int, optional
        How many networks each null draws. By default there are 999 shuffles and 199 of the others,
        or fewer for a large network, or more for a small `alpha`. Given networks all serve.
    alpha : float, default 0.05
        The level.
    rng, backend
        As for `simulate`.

    Returns
    -------
    CommunityResult
        With `has_communities`, the `verdict`, each test's p-value and the `communities`
        themselves. It prints as a report, and its `plot` draws the test that decided.

    See Also
    --------
    find_communities : The groups alone, with no test.
    permutation_test : A p-value for a statistic of your choice.

    Notes
    -----
    Three questions are asked, and "communities" takes a yes to the last two.

    1. Is there any structure? Cycles and the spectrum are ranked among shuffles of the weights.
    2. Is there more than node strength explains? The spectrum of what strength leaves is ranked
       among trades, which keep each node's strength.
    3. Is there more than dependence explains? Weights made from gatherings or correlations pass
       the second test with no groups. With a `null`, that spectrum is ranked among its draws.
       Without one, some eigenvalues must stand clear of the rest.

    A ring or a map passes all three. So the groups are then found, and if they only cut a
    continuum, the verdict says that instead. Without a `null`, they must also have a gap between
    them, since one burst in some series, or uneven sampling, makes a clear pattern too.

    Examples
    --------
    >>> import networkx as nx
    >>> import gpunet as gn
    >>> result = gn.community_test(nx.karate_club_graph(), rng=0)
    >>> result.has_communities, result.degree_corrected.pvalue
    (True, 0.005)
    """
    check_probability("alpha", alpha)
    if null is None and isinstance(network, Network):
        null = network.null
    weights, nodes = weights_and_nodes(network)
    observed, seed, own = observe(weights), as_seed(rng), None if null is None else as_null(null)
    shuffles, trades = resamples(observed, n_resamples, alpha)
    draws = draws_of(own, observed.n, trades)
    if (fewest := min(shuffles, draws)) < (least := math.ceil(1 / alpha) - 1):
        raise ValueError(
            f"{fewest} null networks can never reject at {alpha:g}: use at least {least}"
        )
    if observed.n < LEAST_NODES:
        raise ValueError(
            f"the test needs at least {LEAST_NODES} nodes, and there are {observed.n}: give more"
        )
    observed.refuse_constant()

    # The user's null goes first, since it is the likeliest to be at fault.
    drawn = None if own is None else null_spectra(observed, own, draws, seed, backend)
    battery = run_battery(observed, shuffles, seed, backend)
    tests: tuple[Outliers, ...] = ()
    if isinstance(traded := traded_spectra(observed, trades, seed, backend), str):
        corrected = [DegreeCorrectedResult(declined=traded)] * 2
    else:
        second = beyond_draws_anywhere(traded)
        # The third test looks where the second found most.
        third, spectra = (beyond_draws, drawn) if drawn else (beyond_the_rest, traded)
        tests = second, third(spectra[-1 if second.of_edges else 0], second.direction)
        corrected = [DegreeCorrectedResult.of(test) for test in tests]

    patterns, sign = 0, None
    if all(test.rejects(alpha) for test in corrected):
        # A network may have both close groups and avoiding ones: report those that were shown.
        patterns, sign = tests[1].rank + 1, 1 if tests[1].direction == "assortative" else -1
    grouping = Grouping(observed.matrix(), sign=sign, backend=backend)
    (squares,) = own_values([Cycle(4, transform=TRANSFORMS[battery.transform][0])], observed)
    return CommunityResult(
        pvalue=battery.pvalue,
        degree_corrected=corrected[0],
        dependence_corrected=corrected[1],
        null=None if own is None else repr(own),
        statistics={name: _unless_constant(observed, t) for name, t in PAPER_STATISTICS.items()},
        reading=battery.transform,
        # Theorem 3.2: the mean of the statistic of k-cycles is signal^(k/2) / √(2k).
        signal=math.sqrt(math.sqrt(8) * max(squares, 0)),
        communities=grouping.communities(nodes, patterns=patterns),
        # One burst or gathering makes a clear pattern too, and only the raw data's null knows it.
        lacks_gap=own is None and patterns > 0 and grouping.lacks_a_gap(),
        split=grouping.split,
        statistic=float(battery.scores[0]),
        null_distribution=battery.scores[1:],
        unobserved=observed.unobserved,
        alpha=alpha,
        seed=seed,
        backend=battery.backend,
        spectra=tests,
        could_be_distances=_could_be_distances(observed),
    )


def _unless_constant(observed: Observed, statistic: Cycle) -> float | None:
    try:
        return float(own_values([statistic], observed)[0])
    except ValueError:  # the squares of weights that are all ±1, say
        return None


def _could_be_distances(observed: Observed) -> bool:
    """Distances are never negative, and seldom 0."""
    pairs = math.comb(observed.n, 2) - observed.unobserved
    is_dense = isinstance(observed.network, Stack)
    return is_dense and observed.extremes[0] >= 0 and int((observed.values > 0).sum()) > 0.9 * pairs
