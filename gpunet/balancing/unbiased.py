"""Best unbiased estimators of functions of the p's, **for independent graphs** (every ϱ = 0).

The paper's matrix A takes one pair's three class sums to the coefficients of 1, p and p². Its
Kronecker power is inverted one pair at a time, and never formed.
"""

import functools
import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpunet._core.aliases import Floats
from gpunet._core.arrays import unwrapped
from gpunet.balancing.costs import steps
from gpunet.balancing.model import CorrelatedBernoulli, class_chances, point_chances
from gpunet.balancing.vectors import Statistic, edge_vectors
from gpunet_backends import Array

MOST_PAIRS = 14
MOST_PAIRS_WITH_KNOWN_MEAN = 4

# A⁻¹, with its middle row halved to give class means, after interpolation at p = 0, ½ and 1.
_VALUES_TO_MEANS = np.array([[1, 0, 0], [-0.5, 2, -0.5], [0, 0, 1]])
_ROUNDING = 1e-9
_MOST_PAIRS_TO_PROBE = 10**4
_PAIRS_IN_A_BLOCK = 8


@dataclass(frozen=True, eq=False)
class ClassTable:
    """A balanced statistic of ``(x, y)``, whose value is ``values[tuple(x + y)]``."""

    values: Floats = field(repr=False)

    def __call__(self, x: Any, y: Any) -> Array:
        backend, x, y = edge_vectors(x, y)
        xp, pairs = backend.xp, self.values.ndim
        _check_length(x, pairs)
        digits = xp.astype(x, xp.int64) + xp.astype(y, xp.int64)
        classes = xp.sum(digits * backend.asarray(3 ** np.arange(pairs)[::-1]), axis=-1)
        found = xp.take(backend.asarray(self.values.ravel()), xp.reshape(classes, (-1,)))
        return unwrapped(xp.reshape(found, classes.shape))


def umvue(
    g: Callable[[Floats], Any] | Mapping[tuple[int, ...], float],
    pairs: int,
    *,
    vectorized: bool = False,
) -> Statistic:
    """Find the minimum-variance unbiased estimator of g(p), **if the graphs are independent**.

    Parameters
    ----------
    g : callable or mapping
        A function of the vector p of edge probabilities, for N up to 14. Or, for any N, the terms
        of a polynomial: ``{(): 1, (0, 0, 2): -3}`` stands for 1 − 3 p₀² p₂.
    pairs : int
        N, the length of p.
    vectorized : bool, default False
        Whether `g` takes a stack (..., N), which saves 3^N calls.

    Returns
    -------
    callable
        The estimator, which maps edge vectors x and y of shape (..., N) to (...).

    Raises
    ------
    ValueError
        If no unbiased estimator exists, as for ϱ_H and ϱ_T.

    See Also
    --------
    locally_best : For when the mean of p is known.

    Notes
    -----
    The estimator exists just when g is a polynomial of degree at most 2 in each p (Section 4.2
    of [1]_). If the graphs are correlated, it is biased.

    References
    ----------
    .. [1] "On a complete and sufficient statistic for the correlated Bernoulli random graph
       model".

    Examples
    --------
    >>> from gpunet import balancing
    >>> product = balancing.umvue(lambda p: p[0] * p[1], 2)
    >>> float(product([1, 1], [1, 0]))
    0.5
    """
    if not isinstance(pairs, Integral) or pairs < 1:
        raise ValueError(f"pairs is {pairs!r}: give a positive whole number")
    if isinstance(g, Mapping):
        return _from_terms(dict(g), pairs)
    evaluate = functools.partial(_evaluate, g, vectorized)
    if pairs <= _MOST_PAIRS_TO_PROBE:
        _check_quadratic(evaluate, pairs)
    if pairs > MOST_PAIRS:
        raise ValueError(
            f"a function g needs a table of 3^N values, so N is limited to {MOST_PAIRS}, not "
            f"{pairs:,}: give the polynomial's terms as a mapping, which works for any N"
        )
    means = values = _on_grid(evaluate, pairs)
    if not np.isfinite(size := np.abs(values).max()):
        raise _none_exists("is not finite for some p in {0, ½, 1}^N")
    for _ in range(pairs):  # each product moves the pair that it has dealt with to the last axis
        means = means.reshape(3, -1).T @ _VALUES_TO_MEANS.T
    probes = _probes(pairs)
    first, rest = map(_class_probabilities, np.split(probes, [pairs // 2], axis=1))
    expected = np.vecdot(first @ means.reshape(first.shape[1], -1), rest)
    if not np.abs(evaluate(probes) - expected).max() <= _ROUNDING * size:
        raise _none_exists("is not a polynomial of degree at most 2 in each p")
    return ClassTable(means.reshape((3,) * pairs))


def locally_best(g: Callable[[Floats], Any], p: ArrayLike) -> ClassTable:
    """Find the unbiased estimator with the least variance at `p`, **for independent graphs**.

    Parameters
    ----------
    g : callable
        The function of the vector of edge probabilities that is to be estimated.
    p : array_like
        The 2 to 4 edge probabilities at which the variance is to be least.

    Returns
    -------
    callable
        The estimator, which maps edge vectors x and y of shape (..., N) to (...). It is unbiased
        for all probabilities that have the same mean as `p`.

    See Also
    --------
    umvue : For when the mean of p is unknown.

    Notes
    -----
    If the mean μ is known, many balanced estimators are unbiased, and which is best depends on
    `p`. So none has the least variance everywhere (Section 4.8 of [1]_).

    References
    ----------
    .. [1] "On a complete and sufficient statistic for the correlated Bernoulli random graph
       model".

    Examples
    --------
    >>> from gpunet import balancing
    >>> estimator = balancing.locally_best(lambda p: 2 * p @ (1 - p), [0.1, 0.4])
    >>> print(f"{estimator([1, 0], [0, 0]):.3f}")
    0.879
    """
    model = CorrelatedBernoulli(np.ravel(p), 0)
    pairs, mean = model.pairs, model.mean_probability
    if not 2 <= pairs <= MOST_PAIRS_WITH_KNOWN_MEAN or not 0 < mean < 1:
        raise ValueError(
            f"p has {pairs} entries and mean {mean:g}: it needs 2 to "
            f"{MOST_PAIRS_WITH_KNOWN_MEAN} entries, and a mean strictly between 0 and 1"
        )
    # Unbiasedness at enough points of the hyperplane is unbiasedness on all of it.
    shares = np.random.default_rng(0).dirichlet(np.ones(pairs), 8 * 3**pairs)
    rarer = min(mean, 1 - mean)
    offsets = rarer * (pairs * shares - 1)
    offsets /= np.maximum(1, offsets.max(axis=1, keepdims=True) / (0.99 - rarer))
    others = mean + offsets if mean <= 0.5 else mean - offsets
    system, wanted = _class_probabilities(others), _evaluate(g, False, others)
    scale = np.linalg.norm(system, axis=0)
    left, singular, right = np.linalg.svd(system / scale, full_matrices=False)
    rank = 3**pairs - 2**pairs  # (Σp − Nμ) times any multilinear polynomial is zero there
    unbiased = right[:rank].T @ (left[:, :rank].T @ wanted / singular[:rank]) / scale
    if not np.allclose(system @ unbiased, wanted, rtol=0, atol=_ROUNDING * np.abs(wanted).max()):
        raise _none_exists("is not, where μ is fixed, a polynomial of degree at most 2 in each p")
    of_zero, root = (right[rank:] / scale).T, np.sqrt(_class_probabilities(model.p[None])[0])
    surplus, *_ = np.linalg.lstsq(root[:, None] * of_zero, root * unbiased)
    return ClassTable((unbiased - of_zero @ surplus).reshape((3,) * pairs))


def _from_terms(terms: dict[tuple[int, ...], float], pairs: int) -> Statistic:
    """Build the estimator of a polynomial from those of p and p², which are (x + y)/2 and x y."""
    by_length: dict[int, list[tuple[list[int], float]]] = {}
    for term, coefficient in terms.items():
        if not all(0 <= i < pairs for i in term):
            raise ValueError(f"the term {term} names no pair: number them from 0 to {pairs - 1}")
        powers = {i: term.count(i) for i in term}
        if coefficient and max(powers.values(), default=0) > 2:
            raise _none_exists(f"has degree over 2 in one p, in its term {term}")
        factors = [i + pairs * (power > 1) for i, power in powers.items()]
        by_length.setdefault(len(factors), []).append((factors, float(coefficient)))
    groups = [tuple(map(np.array, zip(*group, strict=True))) for group in by_length.values()]

    def estimator(x: Any, y: Any) -> Array:
        backend, x, y = edge_vectors(x, y)
        xp = backend.xp
        _check_length(x, pairs)
        x, y = xp.astype(x, xp.float64), xp.astype(y, xp.float64)
        powers, total = xp.concat([(x + y) / 2, x * y], axis=-1), xp.zeros_like(x[..., 0])
        for factors, coefficients in groups:
            taken = (xp.take(powers, backend.asarray(column), axis=-1) for column in factors.T)
            total = total + xp.sum(math.prod(taken, start=backend.asarray(coefficients)), axis=-1)
        return total

    return estimator


def _evaluate(g: Callable[..., Any], vectorized: bool, points: Floats) -> Floats:
    points = points.copy(order="K")  # in case g changes its argument
    with np.errstate(all="ignore"):
        values = np.asarray(g(points) if vectorized else [g(p) for p in points], float)
    if values.shape != (len(points),):
        raise ValueError(
            "g must give one number for each vector p: if it is vectorized, reduce with axis=-1"
        )
    return values


def _on_grid(evaluate: Callable[[Floats], Floats], pairs: int) -> Floats:
    """g at every p in {0, ½, 1}^N, in blocks that differ only in the first few p's."""
    few = max(0, pairs - _PAIRS_IN_A_BLOCK)
    block = np.zeros((pairs, 3 ** (pairs - few)))
    block[few:] = np.indices((3,) * (pairs - few)).reshape(pairs - few, -1) / 2
    values = []
    for firsts in steps(list(itertools.product((0, 0.5, 1), repeat=few))):
        block.T[:, :few] = firsts
        values.append(evaluate(block.T))
    return np.concatenate(values)


def _probes(pairs: int) -> Floats:
    return np.random.default_rng(0).random((MOST_PAIRS, pairs))


def _check_quadratic(evaluate: Callable[[Floats], Floats], pairs: int) -> None:
    """A quick refusal that needs no table: along each p, the third difference must vanish."""
    lines, probes = np.repeat(_probes(pairs)[:, None], 4, axis=1), np.arange(MOST_PAIRS)
    lines[probes, :, probes % pairs] = 0.05, 0.35, 0.65, 0.95
    values = evaluate(lines.reshape(-1, pairs)).reshape(-1, 4)
    with np.errstate(invalid="ignore"):
        vanishes = abs(values @ [1, -3, 3, -1]) <= _ROUNDING * abs(values).max(axis=1, initial=1e-3)
    if not vanishes.all():
        pair = vanishes.argmin() % pairs
        raise _none_exists(f"is not a polynomial of degree at most 2 in p[{pair}]")


def _class_probabilities(p: Floats) -> Floats:
    """Each class's chance (models, 3^N) for independent graphs, with the first pair slowest."""
    return class_chances(point_chances(p[:, ::-1], np.zeros(1)) * [1, 2, 1])


def _check_length(x: Array, pairs: int) -> None:
    if x.shape[-1] != pairs:
        raise ValueError(f"unequal lengths: x has {x.shape[-1]:,} pairs, the estimator {pairs:,}")


def _none_exists(reason: str) -> ValueError:
    return ValueError(f"no unbiased estimator exists, because g {reason}")
