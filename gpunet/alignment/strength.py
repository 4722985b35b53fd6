"""`alignment_strength`: read two graphs, match their nodes, compare them, and test."""

from typing import Any, Literal

from scipy.special import betainc

from gpunet._core.arguments import check_probability, check_resamples
from gpunet._core.seeds import Rng, as_seed
from gpunet.alignment.comparison import Comparison
from gpunet.alignment.correlation import Correlation
from gpunet.alignment.graphs import read_graph
from gpunet.alignment.interval import interval
from gpunet.alignment.matching import Matched, Matcher, match
from gpunet.alignment.nodes import numbered_rows
from gpunet.alignment.options import Method, checked_matcher, checked_thresholds, chosen_method
from gpunet.alignment.result import Alignment
from gpunet.alignment.significance import (
    FEW_RESAMPLES,
    Significance,
    against_relabelling,
    of_correlation,
)
from gpunet.alignment.unshared import Unshared, check_unshared
from gpunet.balancing.counts import Counts
from gpunet.balancing.statistics import balanced_strength, modified_strength, strength
from gpunet.readers.network import Network
from gpunet_backends import Backend, choose_backend

_UNEQUAL_DENSITIES = 0.01


def alignment_strength(
    g: Any,
    h: Any,
    *,
    method: Method | None = None,
    threshold: float | tuple[float, float] | None = None,
    mask: Any = None,
    unshared: Unshared = "auto",
    numbered_from: int | None = None,
    directed: bool = False,
    bipartite: bool = False,
    matcher: Matcher | Literal["faq"] | None = None,
    seeds: Any = None,
    confidence: float = 0.95,
    n_resamples: int | None = None,
    degenerate: float = 0.0,
    rng: Rng = None,
    backend: str | Backend | None = None,
) -> Alignment:
    """Measure how much better two networks agree than they would if their nodes were shuffled.

    Parameters
    ----------
    g, h : path, graph, data frame, array, list or Network
        Anything that `read_network` takes. Nodes are matched by name, or by position if neither
        graph has names. A pair whose weight is NaN in either is left out.
    method : {"pearson", "spearman", "edges"}, optional
        Whether to correlate the weights or their ranks, with 0 for no edge, or to compare only
        which pairs are edges. By default it is ``"pearson"`` if some weight is neither 0 nor 1
        and there is no threshold or matcher, and otherwise ``"edges"``.
    threshold : float or pair of floats, optional
        A weight above it is an edge. Two numbers give each graph its own. By default any weight
        but 0 is an edge.
    mask : path, graph, data frame, array, list or Network, optional
        A network whose edges are the pairs to compare. Without names it is in the order of `g`.
    unshared : {"auto", "absent", "isolated"}, default "auto"
        What the nodes that only one graph names were in the other: ``"absent"``, so they are left
        out, or ``"isolated"``, so their edges are disagreements. ``"auto"`` is right in either case
        and in any mixture, at the price of a wider interval for sparse edge lists.
    numbered_from : int, optional
        Names the rows of a graph that has no names by number, from this one, usually 0 or 1. It is
        needed to compare such a graph with one that has names.
    directed : bool, default False
        Whether to compare ordered pairs. A directed `Network` implies it.
    bipartite : bool, default False
        Whether the graphs are rectangular arrays, or lists of edges from one side to the other.
    matcher : "faq" or callable, optional
        What finds the alignment, in place of the names: SciPy's FAQ algorithm, or a function that
        takes the two dense 0/1 matrices and returns for each node of `g` its row in `h`, or -1.
        It finds some agreement in any two graphs, so it is run again on rewired copies of `h`.
    seeds : list, mapping or path, optional
        Nodes whose partners are known, each as one name or as its names in `g` and in `h`. The
        matcher, by default ``"faq"``, gets their rows as a third argument of shape (m, 2). Only
        the pairs of unseeded nodes are compared.
    confidence : float, default 0.95
        The confidence level of the interval.
    n_resamples : int, optional
        The draws from the null: by default 999, or 99 with a matcher. Large graphs get as few as
        99 by default, or an upper bound on the p-value, which the result's `null` then names.
    degenerate : float, default 0
        The strengths of two empty or two complete graphs.
    rng : int or numpy.random.Generator, optional
        The seed. By default it is a fresh one, which the result records.
    backend : str or Backend, optional
        Where to compute. By default it is chosen by the size of the job.

    Returns
    -------
    Alignment
        The `estimate`, with its `interval` and `pvalue`, and what was compared. Printing it gives
        a report.

    See Also
    --------
    mantel_test : The test of the weights' correlation, also given other networks.
    gpunet.balancing.strength : The strength of edge vectors, or of many at once.
    CorrelatedBernoulli : The model whose total correlation this estimates.

    Notes
    -----
    The strength is 1 minus the ratio of the graphs' disagreements to the number expected at random
    [1]_. Its interval, and that of a correlation, allow for the dependence of pairs that share a
    node. The p-value is against random relabelling of the nodes of `h`, and is two-sided for a
    correlation.

    References
    ----------
    .. [1] "On a complete and sufficient statistic for the correlated Bernoulli random graph
       model".

    Examples
    --------
    >>> from gpunet import alignment_strength
    >>> ring = [(i, (i + 1) % 30) for i in range(30)]
    >>> print(alignment_strength(ring, [*ring[:27], (27, 0), (28, 5), (29, 9), (3, 30)], rng=0))
    Alignment strength 0.8926 (modified), 95% interval 0.7008 to 1.0000
    p = 0.001 against 999 random relabellings, none as strong
    Compared 435 pairs among 30 nodes: 30 and 30 edges, 27 in common
    Strengths: plain 0.892593, balanced 0.892606, modified 0.892606
    Left out of the second graph: 1 node ('30')

    Weights count:

    >>> weighted = [(i, j, 1 + i) for i, j in ring]
    >>> alignment_strength(weighted, [(i, j, -w) for i, j, w in weighted], rng=0)
    <Alignment of correlation -1.0000, p-value 0.001>
    """
    check_probability("the confidence", confidence)
    if n_resamples is not None:
        check_resamples(n_resamples)
    check_unshared(unshared)
    thresholds, finder = checked_thresholds(threshold), checked_matcher(matcher, seeds, bipartite)
    strengths = [
        s.with_degenerate(degenerate) for s in (strength, balanced_strength, modified_strength)
    ]
    seed = as_seed(rng)
    directed = directed or any(isinstance(s, Network) and s.directed for s in (g, h))
    whole = [read_graph(*one, directed, bipartite) for one in zip((g, h), thresholds, strict=True)]
    if numbered_from is not None:
        whole = [numbered_rows(graph, numbered_from) for graph in whole]
    method = chosen_method(method, whole, thresholds, matched=finder is not None)

    if finder is None:
        compared = Comparison.by_name(whole, unshared, mask)
        found = Matched([], (whole[0].without(compared.first), whole[1].without(compared.second)))
    else:
        _check_nothing_needs_names(mask, unshared, any(graph.has_holes for graph in whole))
        compared, found, draws = match(whole, finder, seeds, n_resamples or FEW_RESAMPLES, seed)
    counts, correlation, ends = compared.counts, None, None
    plain, balanced, modified = (float(statistic.of(counts)) for statistic in strengths)
    density_pvalue = _sign_test(counts)
    fits = density_pvalue >= _UNEQUAL_DENSITIES

    if finder is not None:
        test = Significance.ranked("rewiring", counts, draws, choose_backend(backend, seconds=0))
    elif method == "edges":
        ends = interval(compared.degrees, fits, confidence)
        test = against_relabelling(compared, n_resamples, seed, backend)
    else:
        of_weights = Correlation(compared, ranked=method == "spearman")
        correlation, ends = of_weights.estimate, of_weights.interval(confidence)
        test = of_correlation(of_weights, n_resamples, seed, backend)

    return Alignment(
        headline=method if method != "edges" else "modified" if fits else "plain",
        correlation=correlation,
        plain=plain,
        balanced=balanced,
        modified=modified,
        interval=ends,
        confidence=confidence,
        pvalue=test.pvalue,
        null=test.null,
        null_distribution=test.draws,
        density_pvalue=density_pvalue,
        weighted=any(graph.weighted for graph in whole),
        thresholds=thresholds,
        nodes=sum(map(len, compared.first.sides)),
        pairs=counts.pairs,
        edges=(int(counts.first), int(counts.second)),
        common_edges=int(counts.both),
        disagreements=int(counts.disagreements),
        unobserved=compared.unobserved,
        unshared=unshared,
        pendant_pairs=compared.tested.pairs - counts.pairs,
        **found._asdict(),
        seed=seed,
        backend=test.backend,
    )


def _check_nothing_needs_names(mask: Any, unshared: Unshared, has_holes: bool) -> None:
    for needy, is_given in {
        "a mask": mask is not None,
        "counting unshared nodes": unshared == "isolated",
        "leaving out unobserved pairs": has_holes,
    }.items():
        if is_given:
            raise ValueError(
                f"{needy} needs the nodes' alignment to be known: leave out the matcher"
            )


def _sign_test(counts: Counts) -> float:
    """Test equal densities, under which a disagreement is equally likely in either graph."""
    fewer, more = sorted([counts.first_only, counts.second_only])
    return min(1.0, 2 * float(betainc(more, fewer + 1, 0.5))) if more else 1.0
