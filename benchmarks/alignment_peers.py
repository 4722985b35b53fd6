"""What a practised NumPy, SciPy or JAX user would write in place of gpunet's correlated graphs.

None of it checks its input. `xp` is NumPy, CuPy or ``jax.numpy``.
"""

import functools
import itertools
import math

import numpy as np
from scipy import optimize, sparse, stats


def kappa(both, first, second, pairs):
    """The plain strength, from the common edges and those of each graph."""
    by_chance = first * (pairs - second) + second * (pairs - first)
    return 1 - pairs * (first + second - 2 * both) / by_chance


def strength_of_words(x, y, pairs, xp=np):
    first, second, apart = (1.0 * xp.bitwise_count(word) for word in (x, y, x ^ y))
    by_chance = first * (pairs - second) + second * (pairs - first)
    return xp.where(by_chance == 0, 0.0, 1 - pairs * apart / xp.maximum(by_chance, 1))


def triangles_of_words(x, y, pairs, xp=np):
    """The common triangles among the first `pairs` pairs of seven nodes."""
    order = [(i, j) for j in range(7) for i in range(j)]
    masks = [
        sum(1 << order.index(pair) for pair in itertools.combinations(triple, 2))
        for triple in itertools.combinations(range(7), 3)
    ]
    both = x & y
    return sum((both & mask == mask for mask in masks if mask < 2**pairs), both & 0)


def balanced_strength(x, y):
    both, size = (v.sum(axis=-1, dtype=v.dtype, keepdims=True) * 1.0 for v in (x & y, x ^ y))
    return _mean_over_splits(both, size, x.shape[-1])


def _mean_over_splits(both, size, pairs):
    """The binomial sum over the splits of each class, out to nine standard deviations."""
    reach = math.ceil(4.5 * math.sqrt(size.max()))
    first = size // 2 + np.arange(-reach, reach + 1)
    values = kappa(both, both + first, both + size - first, pairs)
    return np.vecdot(values, stats.binom.pmf(first, size, 0.5))


def alignment(g, h, relabellings):
    """The plain strength of two 0/1 matrices and of their relabellings, and the other figures."""
    rng, n = np.random.default_rng(0), g.shape[0]
    if sparse.issparse(g):
        g, h = g != 0, h != 0
        common, sizes = [(g * h).nnz / 2], (g.nnz / 2, h.nnz / 2)
        for order in (rng.permutation(n) for _ in range(relabellings)):
            moved = h[order]
            moved.indices = np.argsort(order).astype(np.int32)[moved.indices]
            common.append((g * moved).nnz / 2)
    else:
        (i, j), flat = np.nonzero(np.triu(g)), h.ravel() != 0
        orders = rng.permuted(np.tile(np.arange(n), (relabellings, 1)), axis=1)
        common, sizes = [np.count_nonzero(h[i, j])], (len(i), np.count_nonzero(flat) / 2)
        for some in np.array_split(orders, min(relabellings, 1 + relabellings * len(i) // 2**15)):
            common += list(flat.take((n * some).take(i, 1) + some.take(j, 1)).sum(axis=1))
    (first, second), both, pairs = sizes, common[0], math.comb(n, 2)
    sign_test = stats.binom.cdf(min(sizes) - both, first + second - 2 * both, 0.5)
    balanced = _mean_over_splits(np.array([both]), np.array([first + second - 2 * both]), pairs)
    interval = _score_interval(both, first, second, pairs)
    return kappa(np.array(common), first, second, pairs), balanced, interval, sign_test


def _score_interval(both, first, second, pairs):
    p, observed = (first + second) / 2 / pairs, kappa(both, first, second, pairs)

    def excess(k):
        variance = (1 - k) * ((1 - k) * (1 - 2 * k) + k * (2 - k) / (2 * p * (1 - p))) / pairs
        return (observed - k) ** 2 - 1.96**2 * variance

    return [optimize.brentq(excess, observed, limit) for limit in (-1, 1)]


def class_mean_of_words(statistic, x, y):
    pairs, bits = len(x), 1 << np.flatnonzero(x != y)
    x, y = (v @ (1 << np.arange(pairs)) for v in (x, y))
    inner, outer = (
        functools.reduce(lambda flips, bit: np.append(flips, flips | bit), some, np.zeros(1, int))
        for some in (bits[:14], bits[14:])
    )
    return np.mean([statistic(x ^ f ^ inner, y ^ f ^ inner, pairs).mean() for f in outer])


def points(p, rho):
    """The words x and y of every sample point, and its probability."""
    words = np.indices((2 ** len(p),) * 2, np.int32).reshape(2, -1)
    chances = np.ones((1, 1))
    for table, r in zip(np.stack([1 - p, p], axis=1), rho, strict=True):
        chances = np.kron(r * np.diag(table) + (1 - r) * np.outer(table, table), chances)
    return *words, chances.ravel()


def on_unpacked(statistic):
    """A function of edge vectors, as one of words."""

    def of_words(x, y, pairs, xp=np):
        return statistic(*(v[:, None] >> xp.arange(pairs, dtype=np.int32) & 1 for v in (x, y)))

    return of_words


def enumeration(model, statistic, xp=np, jit=lambda function: function):
    """A function for the first two moments. What its chunks share is made beforehand."""
    low = min(model.pairs, 7 if xp is np else 13)
    inner = [xp.asarray(v) for v in points(model.p[:low], model.rho[:low])]
    *outer, outer_chances = points(model.p[low:], model.rho[low:])

    @jit
    def chunk(x, y, chances, high_x, high_y):
        values = statistic(x | high_x << low, y | high_y << low, model.pairs, xp)
        weighed = chances * values
        return xp.stack([weighed.sum(), (weighed * values).sum()])

    return lambda: outer_chances @ np.array([chunk(*inner, *z) for z in zip(*outer, strict=True)])


def is_balanced(statistic, pairs):
    x, y = np.indices((2**7, 2**7), np.int32).reshape(2, -1)
    chunks = ((x | a << 7, y | b << 7) for a, b in np.ndindex((2 ** (pairs - 7),) * 2))
    return all(
        np.abs(statistic(x, y, pairs) - statistic(x | y, x & y, pairs)).max() < 1e-12
        for x, y in chunks
    )


def count_law(p, rho):
    """The common edges and Δ (cells,), and their chances (models, cells), cut back as they grow."""
    both, apart = (v.T[..., None, None] for v in (p * p + rho * p * (1 - p), 2 * p * (1 - p)))
    apart = apart * (1 - rho.T[..., None, None])
    law, top, left = np.ones((len(p), 1, 1)), 0, 0
    for step, (u, v) in enumerate(zip(both, apart, strict=True), 1):
        grown = np.zeros((len(p), law.shape[1] + 1, law.shape[2] + 1))
        np.multiply(law, 1 - u - v, out=grown[:, :-1, :-1])
        grown[:, :-1, 1:] += v * law
        grown[:, 1:, :-1] += u * law
        law = grown
        if step % 32 == 0:
            rows, columns = (np.flatnonzero(law.sum(axis=(0, axis)) > 1e-19) for axis in (2, 1))
            law = law[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            top, left = top + rows[0], left + columns[0]
    rows, columns = np.nonzero(law.max(axis=0) > 1e-20)
    return 1.0 * (rows + top), 1.0 * (columns + left), law[:, rows, columns]


def modified_moments(models):
    """The mean and variance of the modified strength under each model."""
    both, size, chances = count_law(*np.array([(m.p, m.rho) for m in models]).swapaxes(0, 1))
    pairs, mean = models[0].pairs, both + size / 2
    spread = mean * (pairs - mean) + size / 4
    values = np.where(spread > 0, 1 - size * pairs / 2 / np.maximum(spread, 0.25), 0)
    return chances @ values, chances @ values**2 - (chances @ values) ** 2


def umvue(g, pairs):
    """The estimator's table, from g at p = 0, ½ and 1, one axis at a time."""
    table = g(np.indices((3,) * pairs).reshape(pairs, -1).T / 2).reshape((3,) * pairs)
    for _ in range(pairs):
        table = np.tensordot(table, [[1, 0, 0], [-0.5, 2, -0.5], [0, 0, 1]], (0, 1))
    return table


def cuts_of(model):
    both = model.p**2 + model.rho * model.p * (1 - model.p)
    return np.stack([both, model.p, 2 * model.p - both]).astype(np.float32)


def sample(model, count):
    uniform = np.random.default_rng(0).random((count, model.pairs), np.float32)
    both, first, either = (uniform < cut for cut in cuts_of(model))
    return first.astype(np.int32), (both ^ first ^ either).astype(np.int32)


def simulation(backend, model):
    """A function from a count to that many rows of the three strengths."""
    cuts, most = cuts_of(model), max(1, (2**18 if backend == "numpy" else 2**31) // model.pairs)
    if backend == "numpy":
        rng = np.random.default_rng(0)

        def draw(_, count):
            return _strengths(np, rng.random((count, model.pairs), np.float32), cuts)

    else:
        import jax

        @functools.partial(jax.jit, static_argnums=1)
        def draw(seed, count):
            uniform = jax.random.uniform(jax.random.key(seed), (count, model.pairs), np.float32)
            return _strengths(jax.numpy, uniform, jax.numpy.asarray(cuts))

    return lambda count: np.concatenate(
        [draw(start, min(most, count - start)) for start in range(0, count, most)]
    )


def _strengths(xp, uniform, cuts):
    """One draw for each pair. The balanced strength is a short series, which favours the peer."""
    pairs = cuts.shape[1]
    if xp is np:
        both, first, either = (1.0 * (uniform < cut).sum(axis=1, dtype=np.int32) for cut in cuts)
    else:  # one sum of three 21-bit fields, which XLA fuses with the draw
        packed = sum(xp.where(uniform < cut, 1 << 21 * k, 0) for k, cut in enumerate(cuts))
        packed = packed.sum(axis=1)
        both, first, either = (1.0 * (packed >> 21 * k & 2**21 - 1) for k in range(3))
    apart, mean = either - both, (both + either) / 2
    spread = mean * (pairs - mean)
    gaps = (first - mean) ** 2, apart / 4 * (1 - apart / 2 / spread), apart / 4
    return xp.stack([1 - apart * pairs / 2 / (spread + gap) for gap in gaps], axis=1)
