"""`mantel_test`: the correlation of two networks' weights, given others, against relabelling."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.arguments import check_resamples
from gpunet._core.seeds import Rng, as_seed
from gpunet._core.text import counted, unknown
from gpunet.alignment.crossed import Grid
from gpunet.alignment.graphs import Weights, read_weights
from gpunet.alignment.mantel_pvalues import term_pvalue
from gpunet.alignment.mantel_result import MantelResult, Term
from gpunet.alignment.nodes import named_like, numbered_rows
from gpunet.alignment.pairs import Pairs
from gpunet.alignment.regression import Variable, fit, standardised
from gpunet.alignment.several import as_vectors, lined_up
from gpunet.alignment.unshared import Unshared, check_unshared
from gpunet.inference.sides import checked_side
from gpunet.readers.network import Network
from gpunet.statistics.base import Alternative
from gpunet_backends import Backend, choose_backend, get_backend
from gpunet_backends.memory import require_memory

Method: TypeAlias = Literal["pearson", "spearman"]

_COMPARED = "the first graph", "the second graph"
_PENDANT = "the pendant pairs"


def mantel_test(
    g: Any,
    h: Any,
    *,
    method: Method = "pearson",
    controls: Sequence[Any] | Mapping[str, Any] = (),
    mask: Any = None,
    unshared: Unshared = "auto",
    numbered_from: int | None = None,
    directed: bool = False,
    bipartite: bool = False,
    alternative: Alternative = "two-sided",
    n_resamples: int = 999,
    rng: Rng = None,
    backend: str | Backend | None = None,
) -> MantelResult:
    """Test whether two networks' weights are correlated, perhaps beyond what others explain.

    Parameters
    ----------
    g, h : path, graph, data frame, array, list or Network
        Anything that `read_network` takes. Nodes are matched by name, or by position if no network
        has names, and those that all have are compared. A pair with no edge has weight 0, and one
        whose weight is NaN is left out.
    method : {"pearson", "spearman"}, default "pearson"
        Whether to correlate the weights or their ranks.
    controls : list or dict of networks, optional
        What to hold fixed: `g` is then regressed on `h` and on these. A dict names them.
    mask : path, graph, data frame, array, list or Network, optional
        A network whose edges are the pairs to compare. Without names it is in the order of `g`.
    unshared : {"auto", "absent", "isolated"}, default "auto"
        What the nodes that only one of `g` and `h` names were in the other, as for
        `alignment_strength`. ``"auto"`` is right in either case.
    numbered_from : int, optional
        Names the rows of the networks that have no names by number, from this one.
    directed : bool, default False
        Whether to compare ordered pairs. A directed `Network` implies it.
    bipartite : bool, default False
        Whether the networks are rectangular arrays, or lists of edges from one side to the other.
    alternative : {"two-sided", "greater", "less"}, default "two-sided"
        The correlations that reject.
    n_resamples : int, default 999
        How many relabellings to draw.
    rng : int or numpy.random.Generator, optional
        The seed. By default it is a fresh one, which the result records.
    backend : str or Backend, optional
        Where to compute. By default it is chosen by the size of the job.

    Returns
    -------
    MantelResult
        The correlation as `statistic`, its `pvalue`, and the regression's `terms`.

    See Also
    --------
    alignment_strength : How well two networks agree, with an interval.

    Notes
    -----
    The p-value is against random relabelling of the nodes of `h`, so it allows for pairs that
    share a node. With controls this is MRQAP by double semi-partialling [1]_: the residual of `h`
    on the controls is relabelled, and its partial correlation with `g` is found again. That
    rejects far too often if a control also sets the spread of both networks, as it does for counts.
    So the p-value allows for that spread too, and can exceed the rank in `null_distribution`.

    References
    ----------
    .. [1] "Sensitivity of MRQAP tests to collinearity and autocorrelation conditions".

    Examples
    --------
    >>> import gpunet as gn
    >>> import numpy as np
    >>> places = np.arange(12.0)
    >>> distance = abs(places[:, None] - places)
    >>> gn.mantel_test(np.exp(-distance), distance, method="spearman", rng=0)
    Spearman correlation -1.0000, p = 0.001 (two-sided, 999 relabellings)
    Compared 66 pairs among 12 nodes
    """
    if method not in get_args(Method):
        raise unknown("method", method, get_args(Method))
    check_resamples(n_resamples)
    check_unshared(unshared)
    side, seed, sources = checked_side(alternative), as_seed(rng), _by_name(g, h, controls)
    directed = directed or any(isinstance(s, Network) and s.directed for s in sources.values())

    def read(source: Any) -> Weights:
        return read_weights(source, directed, bipartite)

    networks = {name: read(source) for name, source in sources.items()}
    if numbered_from is not None:
        networks = {name: numbered_rows(read, numbered_from) for name, read in networks.items()}
    first, second = map(networks.__getitem__, _COMPARED)
    mask = None if mask is None else named_like(read(mask), first)
    first, second, pendant = lined_up(first, second, unshared, directed)
    networks |= zip(_COMPARED, (first, second), strict=True)
    given = networks | ({_PENDANT: pendant} if pendant else {})
    pairs, vectors, left_out = as_vectors(given, mask, directed)

    # The estimates leave out pendant pairs, and the tests are exact with them.
    is_pendant = vectors.pop() > 0 if pendant else np.zeros(len(vectors[0]), bool)
    missing = np.any([is_pendant, *map(np.isnan, vectors)], axis=0)
    if (compared := int(pairs.total(~missing))) <= len(vectors):
        raise ValueError(
            f"the networks have {counted(compared, 'observed pair')} in common, and the test "
            f"needs at least {len(vectors) + 1}: give networks that share more nodes"
        )
    common = [np.where(missing, np.nan, values) for values in vectors]
    response, *terms = variables = _variables(pairs, list(networks), common, method)
    regression = fit(pairs, response, terms)
    if any(np.any(np.isnan(values) != missing) for values in vectors):
        # A relabelling may compare the pairs that only one network observed.
        variables = _variables(pairs, list(networks), vectors, method)

    chosen = choose_backend(backend, seconds=len(terms) ** 2 * pairs.seconds(n_resamples))
    tests = _tests(pairs, [v.values for v in variables], side, n_resamples, seed, chosen)
    pvalues, draws = zip(*tests, strict=True)
    columns = regression.coefficients.tolist(), regression.correlations.tolist(), pvalues
    return MantelResult(
        statistic=float(regression.correlations[0]),
        pvalue=pvalues[0],
        null_distribution=draws[0],
        terms=tuple(map(Term, list(networks)[1:], *columns)),
        intercept=regression.intercept,
        r_squared=regression.r_squared,
        method=method,
        alternative=side,
        nodes=sum(pairs.sizes),
        pairs=compared,
        left_out={name: left_out[name] for name in networks},
        pendant_pairs=int(pairs.total(is_pendant)),
        seed=seed,
        backend=chosen.name,
    )


def _by_name(g: Any, h: Any, controls: Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(controls, list | tuple):
        controls = {f"control {number}": z for number, z in enumerate(controls, 1)}
    if not isinstance(controls, Mapping):
        raise ValueError("give the controls as a list or a dict of networks, as in controls=[z]")
    if taken := {*_COMPARED, _PENDANT, "the mask"} & controls.keys():
        raise ValueError(f"a control is named {taken.pop()!r}: give it a name of its own")
    return dict(zip(_COMPARED, (g, h), strict=True)) | {str(k): z for k, z in controls.items()}


def _variables(
    pairs: Pairs, names: list[str], vectors: list[Floats], method: Method
) -> list[Variable]:
    return [
        standardised(pairs, name, pairs.ranks(values) if method == "spearman" else values)
        for name, values in zip(names, vectors, strict=True)
    ]


def _tests(
    pairs: Pairs,
    vectors: list[Floats],
    side: Alternative,
    resamples: int,
    seed: int,
    backend: Backend,
) -> list[tuple[float, Floats]]:
    """For each vector after the first, its p-value given the others, and its draws."""
    needed = 32 * resamples * (1 + len(vectors)) ** 2 + 64 * resamples**0.5 * sum(pairs.sizes)
    require_memory(get_backend("numpy"), needed, f"{resamples:,} relabellings", "ask for fewer")
    grid, (response, *terms) = Grid.drawn(backend, pairs.sizes, resamples, seed), vectors
    return [
        term_pvalue(pairs, grid, response, term, terms[:at] + terms[at + 1 :], side)
        for at, term in enumerate(terms)
    ]
