import numpy as np
import pytest
from scipy import sparse, stats

import gpunet as gn
from gpunet.inference.battery import run_battery
from gpunet.matrices.observed import observe

CLEAR = gn.WSBM(60, stats.gamma(2, scale=1.5), stats.gamma(2, scale=0.7), proportions=(0.6, 0.4))
NULLS = {
    "normal": stats.norm(),
    "lognormal": stats.lognorm(1.5),
    "sparse": gn.laws.zero_inflated(stats.expon(), 0.8),
    "binary": stats.bernoulli(0.3),
    "tied": stats.binom(3, 0.2),
}


def draw(model, seed=0):
    weights, labels = model.sample(1, rng=seed)
    return weights[0], labels[0]


def agreement(groups, labels):
    return max(np.mean(groups == labels), np.mean(groups != labels))


@pytest.mark.parametrize("name", NULLS)
def test_size_is_at_most_the_level(name):
    networks = gn.WSBM(12, NULLS[name], NULLS[name]).sample(120, rng=0).weights
    pvalues = np.array(
        [run_battery(observe(a), 39, s, "numpy").pvalue for s, a in enumerate(networks)]
    )
    assert pvalues.min() >= 1 / 40
    for level in (0.05, 0.5):
        rejected = int(np.sum(pvalues <= level))
        assert stats.binomtest(rejected, len(pvalues), level, "greater").pvalue > 0.005
    assert np.mean(pvalues <= 0.5) > 0.35


def test_communities_are_found_described_and_split(backend):
    a, labels = draw(CLEAR)
    result = gn.community_test(backend.asarray(a), n_resamples=99, rng=0)
    assert (result.pvalue, result.has_communities, result.backend) == (0.01, True, backend.name)
    assert "has communities" in str(result)
    assert agreement(result.split.groups, labels) == 1
    same = np.equal.outer(labels, labels)
    assert result.split.within == pytest.approx(a[same & ~np.eye(60, dtype=bool)].mean())
    assert result.split.between == pytest.approx(a[~same].mean())
    assert result.statistics["T2"] == pytest.approx(gn.Cycle(moments=2)(a))


def test_the_estimated_signal_is_near_the_true_one():
    n, shift = 300, 0.15
    a, _ = draw(gn.WSBM(n, stats.norm(shift), stats.norm(-shift)))
    signal = gn.community_test(a, n_resamples=19, rng=0).signal
    assert signal == pytest.approx(n * shift**2 / (1 + shift**2), rel=0.15)


@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        (gn.WSBM(60, *[stats.gamma(2)] * 2), "No evidence"),
        (
            gn.WSBM(60, *[stats.gamma(2)] * 2, strengths=np.geomspace(0.5, 2, 60)),
            "could explain it",
        ),
        (gn.WSBM(60, stats.gamma(2), stats.gamma(2, scale=2)), "more weight between groups"),
        (gn.WSBM(60, stats.norm(-0.5), stats.norm(0.5)), "more weight between groups"),
    ],
)
def test_no_other_verdict_speaks_of_communities(model, verdict):
    result = gn.community_test(draw(model)[0], n_resamples=99, rng=0)
    assert verdict in result.verdict
    assert not result.has_communities
    assert "communit" not in str(result)


@pytest.mark.parametrize(
    ("within", "between", "reading"),
    [
        (stats.norm(0, 0.5), stats.norm(), "spread"),
        (stats.cauchy(-0.8), stats.cauchy(0.8), "ranks"),
    ],
)
def test_signal_is_found_wherever_it_lies(within, between, reading):
    a, labels = draw(gn.WSBM(80, within, between))
    result = gn.community_test(a, n_resamples=199, rng=0)
    assert (result.pvalue, result.reading) == (0.005, reading)
    assert agreement(result.split.groups, labels) > 0.9


@pytest.mark.parametrize("name", NULLS)
def test_the_unit_of_the_weights_changes_no_pvalue(name):
    a, _ = draw(gn.WSBM(25, NULLS[name], NULLS[name]))
    results = [
        gn.community_test(a * unit, n_resamples=199, rng=0) for unit in (1, 0.37, 1e-150, 1e150)
    ]
    assert len({result.pvalue for result in results}) == 1


def test_sparse_and_dense_get_the_same_verdict():
    model = gn.WSBM(90, *(gn.laws.zero_inflated(stats.expon(), zeros) for zeros in (0.8, 0.98)))
    a, _ = draw(model)
    dense, found = (gn.community_test(b, n_resamples=49, rng=0) for b in (a, sparse.csr_array(a)))
    assert str(found) == str(dense)
    np.testing.assert_allclose(found.null_distribution, dense.null_distribution, atol=0.02)


def test_weights_of_either_sign_and_one_size_have_no_second_moment_statistic():
    a, _ = draw(gn.WSBM(20, *[gn.laws.empirical([-1, 1])] * 2))
    assert gn.community_test(a, n_resamples=19, rng=0).statistics["T2"] is None


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (np.ones((9, 9)), {}, "constant"),
        (np.ones((3, 3)), {}, "at least 4 nodes"),
        (draw(CLEAR)[0], {"n_resamples": 10}, "at least 19"),
        (draw(CLEAR)[0], {"alpha": 5}, "between 0 and 1"),
    ],
)
def test_bad_requests_are_named(a, options, message):
    with pytest.raises(ValueError, match=message):
        gn.community_test(a, **options)


def test_shuffling_refuses_the_degree_corrected_statistic():
    with pytest.raises(ValueError, match="destroys the node strengths"):
        gn.permutation_test(draw(CLEAR)[0], gn.DegreeCorrected())


@pytest.mark.parametrize("origin", [100, 1e4, 1e7])
def test_weights_far_from_zero_are_still_split(origin):
    a, labels = draw(gn.WSBM(60, stats.norm(origin + 0.5), stats.norm(origin - 0.5)))
    assert agreement(gn.community_test(a, n_resamples=19, rng=0).split.groups, labels) == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_no_group_of_a_split_is_empty(sign):
    edge, star = np.zeros((2, 9, 9))
    edge[0, 1] = star[0, 1:] = sign
    for a in edge, star:
        assert min(gn.community_test(a + a.T, n_resamples=19, rng=0).split.sizes) > 0


def test_the_groups_are_those_that_the_tests_showed():
    # Two troops, in each of which the sexes prefer each other, which is the stronger pattern.
    troop, sex = np.divmod(np.arange(96) % 4, 2)
    means = (1 + np.equal.outer(troop, troop)) * (1 + np.not_equal.outer(sex, sex))
    upper = np.triu(np.random.default_rng(1).poisson(means * 0.9 ** np.equal.outer(sex, sex)), 1)
    result = gn.community_test(upper + upper.T, n_resamples=39, rng=0)
    assert result.has_communities
    assert agreement(result.communities.labels, troop) == 1
    assert agreement(result.split.groups, troop) == 1
    assert agreement(gn.find_communities(upper + upper.T).labels, sex) == 1
