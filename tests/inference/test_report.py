"""What the verdict says and draws in each of its outcomes, and with the user's own null."""

import itertools
import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import gpunet as gn
from gpunet.inference.verdict import Finding, conclude


def draw(world, gain=0, seed=0):
    return world(np.random.default_rng(seed), 50, gain)


def verdict(a, **options):
    return gn.community_test(a, n_resamples=39, rng=0, **options)


@pytest.fixture(scope="module")
def flocks(worlds):
    return worlds.DEPENDENT["gatherings, few, counts"]


@pytest.fixture(scope="module")
def outcomes(worlds, flocks):
    counts = worlds.INDEPENDENT["poisson"]
    angle = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    ring = np.triu(np.random.default_rng(0).poisson(np.exp(2 * np.cos(angle[:, None] - angle))))
    networks = {
        Finding.NOTHING: gn.nulls.Shuffle().sample(draw(counts), 1, rng=0)[0],
        Finding.STRENGTH: draw(worlds.MORE["unobserved pairs"]),
        Finding.DEPENDENCE: draw(flocks),
        Finding.CONTINUUM: ring + ring.T,
        Finding.AVOIDANCE: 1 + draw(counts, -0.5),
        Finding.COMMUNITIES: draw(counts, 0.5),
    }
    return {finding: (a, verdict(a)) for finding, a in networks.items()}


def test_communities_take_both_later_tests_and_their_direction():
    names = "structure", "beyond_strength", "beyond_dependence", "assortative"
    for answers in itertools.product([False, True], repeat=6):
        finding = conclude(**dict(zip((*names, "graded", "lacks_gap"), answers, strict=True)))
        assert (finding is Finding.COMMUNITIES) == (answers[1:] == (True, True, True, False, False))


def test_one_burst_makes_no_communities_unless_a_null_rules_it_out():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(80, 240))
    x[:, 0] *= 5
    result = verdict(np.corrcoef(x))
    assert result.dependence_corrected.rejects(0.05)
    assert (result.finding, result.lacks_gap) == (Finding.DEPENDENCE, True)
    assert result.verdict_pvalue == 1
    assert "no gap between them" in str(result)
    assert "--series" in str(result)
    calm = [np.corrcoef(rng.normal(size=x.shape)) for _ in range(19)]
    assert verdict(np.corrcoef(x), null=calm).has_communities


def test_a_burst_that_parts_the_series_in_two_has_a_gap():
    x = np.random.default_rng(2).normal(size=(80, 240))
    x[:, 0] = 5 * np.sign(x[:, 0])
    assert verdict(np.corrcoef(x)).has_communities


@pytest.mark.parametrize(
    ("finding", "answers", "words"),
    [
        (Finding.NOTHING, "n", "No evidence of structure"),
        (Finding.STRENGTH, "yn", "unobserved pairs"),
        (Finding.DEPENDENCE, "yyn", "--sightings"),
        (Finding.CONTINUUM, "yyyn", "only cut a continuum"),
        (Finding.AVOIDANCE, "yyyy", "--distances"),
        (Finding.COMMUNITIES, "yyyy", "Effect size"),
    ],
)
def test_the_report_and_the_plot_end_with_the_test_that_decided(outcomes, finding, answers, words):
    _, result = outcomes[finding]
    assert result.finding is finding
    assert words in str(result)
    rows = [line.split("?") for line in str(result).splitlines() if "?" in line]
    assert "".join(answer.strip()[0] for _, answer in rows) == answers
    axes = result.plot().axes[1]
    assert axes.get_title().startswith(rows[:3][-1][0].strip())
    assert (result.communities.k > 1) == (len(answers) == 4)
    assert result.has_communities == (result.verdict_pvalue <= result.alpha)
    json.dumps(result.facts(), allow_nan=False)


@pytest.mark.parametrize("alpha", [0.025, 0.05, 0.3, 0.6])
def test_an_eigenvalue_clears_the_plotted_line_just_when_the_test_rejects(outcomes, alpha):
    for _, result in outcomes.values():
        for test in result.spectra:
            assert (test.eigenvalues[0] > test.needed(alpha)).any() == (test.pvalue <= alpha)


def test_json_keeps_the_keys_of_the_first_release(outcomes):
    facts = outcomes[Finding.COMMUNITIES][1].facts()
    keys = "verdict has_communities pvalue statistics reading signal split n_resamples alpha seed"
    assert {*keys.split(), "backend", "precision"} <= facts.keys()
    assert {"statistic", "pvalue", "direction", "declined"} <= facts["degree_corrected"].keys()


def test_unobserved_pairs_are_counted_and_make_no_groups(worlds):
    a = draw(worlds.INDEPENDENT["gamma"])
    a[:20, 25:] = a[25:, :20] = np.nan
    for form in a, np.ma.masked_invalid(a), sparse.csr_array(a):
        result = verdict(form)
        assert (result.has_communities, result.unobserved) == (False, 500)
    assert verdict(np.nan_to_num(a)).dependence_corrected.rejects(0.05)


@pytest.mark.parametrize("form", [list, np.stack])
def test_the_users_networks_settle_what_the_spectrum_cannot(flocks, form):
    nulls = form([draw(flocks, seed=seed) for seed in range(1, 25)])
    absent, present = (verdict(draw(flocks, gain), null=nulls) for gain in (0, 0.8))
    assert "no more than the null model" in absent.verdict
    assert "--sightings" not in str(absent)
    assert present.has_communities
    assert (present.dependence_corrected.pvalue, present.null) == (0.04, "the given networks")
    assert "null model" in present.plot().axes[1].get_title()


def test_groups_that_the_networks_own_null_has_too_are_no_finding(flocks):
    class Sites(gn.nulls.Null):
        def draw(self, weights, rng):
            return flocks(rng, 50, 0.8)

    network = gn.read_network(draw(flocks, 0.8, 99))
    assert verdict(network).has_communities
    result = verdict(replace(network, null=Sites()))
    assert (result.finding, result.null) == (Finding.DEPENDENCE, "Sites()")


@pytest.mark.parametrize(
    ("null", "message"),
    [([np.eye(50)] * 5, "at least 19"), ([np.eye(9)] * 19, "shape"), ("trades", "give a null")],
)
def test_bad_nulls_are_named(flocks, null, message):
    with pytest.raises(ValueError, match=message):
        verdict(draw(flocks), null=null)


def test_the_groups_are_those_of_find_communities_by_the_graphs_own_nodes():
    novel = nx.les_miserables_graph()
    found = gn.community_test(novel, rng=0).communities
    assert found.membership == gn.find_communities(novel).membership


def test_a_level_beyond_any_number_of_draws_is_refused_by_name():
    with pytest.raises(ValueError, match="alpha is 1e-09"):
        gn.community_test(nx.karate_club_graph(), alpha=1e-9)


def test_distances_on_a_map_are_a_continuum_with_the_advice_to_turn_them():
    places = np.random.default_rng(0).random((120, 2))
    result = verdict(np.linalg.norm(places[:, None] - places, axis=2))
    assert result.finding is Finding.CONTINUUM
    assert "--distances" in str(result)


def test_groups_that_differ_only_in_spread_are_sent_to_find_communities(outcomes):
    side = np.arange(50) % 2
    a = np.triu(np.random.default_rng(0).normal(0, 1 + 3 * (side[:, None] == side)), 1)
    assert "find_communities" in verdict(a + a.T).facts()["advice"]
    assert gn.find_communities(a + a.T).k == 2
    assert outcomes[Finding.STRENGTH][1].facts()["advice"] is None


def test_no_figure_is_parted_from_its_name_and_the_split_prints_in_a_line(flocks):
    result = verdict(draw(flocks, 0.8), null=[draw(flocks, seed=seed) for seed in range(1, 20)])
    assert not any(line.endswith(("=", "(z")) for line in str(result).splitlines())
    assert str(result.split).startswith("{} and {} nodes; mean".format(*result.split.sizes))


@pytest.mark.parametrize("seed", range(6))
def test_strong_avoidance_among_hubs_casts_no_communities(seed):
    rng = np.random.default_rng(seed)
    strengths, side = rng.lognormal(0, 1, 60), np.arange(60) % 2
    upper = np.triu(rng.poisson(np.outer(strengths, strengths) * (1 + 2 * (side[:, None] != side))))
    assert verdict(upper + upper.T).degree_corrected.direction == "disassortative"


def test_the_rank_of_correlations_of_few_samples_is_no_grouping():
    result = verdict(np.corrcoef(np.random.default_rng(0).normal(size=(200, 30))))
    assert result.spectra[1].rank > 15
    assert not result.has_communities
