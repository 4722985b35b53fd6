import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

from gpunet import balancing
from gpunet.balancing.counts import Counts

X, Y = [1, 1, 0, 0, 1, 0, 1, 0], [1, 0, 0, 1, 1, 0, 0, 0]


def counts(both, first_only, second_only, pairs):
    return Counts(*np.array([both, first_only, second_only], float), pairs)


def test_worked_example(strengths):
    assert [s(X, Y) for s in strengths] == pytest.approx([1 / 4, 13 / 48, 3 / 11], abs=1e-16)
    assert balancing.disagreements(X, Y) == 3
    assert balancing.disagreement_vector(X, Y).tolist() == [1, 0.5, 0, 0.5, 1, 0, 0.5, 0]
    assert balancing.densities(X, Y) == (4 / 8, 3 / 8, 7 / 16, 2 / 8, 5 / 8)


def test_strengths_are_their_definitions_in_batches(backend, exact, strengths):
    points = exact.points(4)
    x, y = map(backend.asarray, np.array(points).swapaxes(0, 1).reshape(2, 16, 16, 4))
    for found, truth in zip(
        strengths, (exact.strength, exact.balanced, exact.modified), strict=True
    ):
        expected = np.reshape([float(truth(*point)) for point in points], (16, 16))
        np.testing.assert_allclose(backend.to_host(found(x, y)), expected, atol=3e-16, strict=True)


@pytest.mark.parametrize("size", [*range(1, 50), 100, 300])
@pytest.mark.parametrize(("both", "neither"), [(0, 0), (0, 7), (40, 900)])
def test_balanced_strength_is_the_binomial_sum(size, both, neither):
    pairs = both + size + neither
    total = 0
    for i in range(size + 1):
        a, b = both + i, both + size - i
        total += math.comb(size, i) * Fraction(size * pairs, a * (pairs - b) + b * (pairs - a))
    found = balancing.balanced_strength.of(counts(both, size, 0, pairs))
    assert found == pytest.approx(float(1 - total / 2**size), rel=1e-14, abs=1e-15)


@pytest.mark.parametrize(("both", "pairs"), [(0, 6 * 10**8), (10**5, 10**12), (10**9, 10**10)])
def test_balanced_strength_with_hundreds_of_millions_of_disagreements(both, pairs):
    size = 6 * 10**8
    first = size // 2 + np.arange(-(10**5), 10**5 + 1)
    values = balancing.strength.of(
        Counts(np.full(len(first), 1.0 * both), first, size - first, pairs)
    )
    expected = np.average(values, weights=binom.pmf(first, size, 0.5))
    found = balancing.balanced_strength.of(counts(both, size, 0, pairs))
    assert found == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32, np.float16])
@pytest.mark.parametrize("shape", [(5001,), (3, 2, 999)])
def test_long_vectors_of_any_type_and_layout(dtype, shape):
    x, y = np.random.default_rng(0).random((2, *shape)) < 0.3
    expected = [np.mean(v, axis=-1) for v in (x, y, x & y)]
    for order in "CF":
        found = balancing.densities(*(v.astype(dtype, order) for v in (x, y)))
        np.testing.assert_array_equal([found.first, found.second, found.intersection], expected)
    if dtype is not bool:
        y = y.astype(dtype)
        y.flat[-1] = 2
        with pytest.raises(ValueError, match="y has entries other than 0 and 1"):
            balancing.strength(x.astype(dtype), y)


@pytest.mark.parametrize("edges", [[0, 0, 0], [1, 1, 1]])
def test_empty_and_complete_graphs(strengths, edges):
    assert [s(edges, edges) for s in strengths] == [0, 0, 0]
    assert [s.with_degenerate(1)(edges, edges) for s in strengths] == [1, 1, 1]
    assert balancing.balance(balancing.strength.with_degenerate(0.5))(edges, edges) == 0.5


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([0, 2], [0, 1], "x has entries other than 0 and 1"),
        ([0, 1], [np.nan, 1], "y has entries other than 0 and 1"),
        (["0", "1"], [0, 1], "other than 0 and 1"),
        (np.ma.masked_equal([0, 1], 1), [0, 1], "x has masked entries"),
        ([0, 1], [1], "unequal lengths, 2 and 1"),
        ([], [], "not an edge vector"),
        (1, 0, "not an edge vector"),
    ],
)
def test_bad_edge_vectors(x, y, message):
    with pytest.raises(ValueError, match=message):
        balancing.strength(x, y)
