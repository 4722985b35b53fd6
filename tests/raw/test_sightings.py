"""Sightings as people keep them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import gpunet as gn

SEEN = np.array(
    [[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 0], [0, 1, 1, 1], [1, 1, 0, 0]]
)
BIRDS, DAYS = ["ann", "bo", "cy", "di"], [1, 1, 1, 2, 2, 2]
WIDE = pd.DataFrame(SEEN, [f"flock{n}" for n in range(1, 7)], BIRDS)
LONG = pd.DataFrame(
    [(g + 1, BIRDS[i], DAYS[g]) for g, i in np.argwhere(SEEN)], columns=["flock", "bird", "day"]
)
SRI = np.array([[0, 3 / 5, 1 / 6, 0], [0, 0, 2 / 5, 1 / 5], [0, 0, 0, 2 / 3], [0, 0, 0, 0]])
SRI += SRI.T
PLAIN = WIDE.reset_index(drop=True)


def saved(tmp_path, frame, **options):
    frame.to_csv(tmp_path / "a.csv", **{"index": not frame.index.equals(PLAIN.index)} | options)
    return tmp_path / "a.csv"


def test_indices_by_hand():
    assert_allclose(gn.from_sightings(SEEN).weights, SRI)
    assert_allclose(gn.from_sightings(SEEN, "hwi").weights[1], [6 / 8, 0, 4 / 7, 2 / 6])
    assert_array_equal(gn.from_sightings(SEEN, "counts").weights[1], [3, 0, 2, 1])


TABLES = {
    "flocks in rows": WIDE,
    "flocks in columns": WIDE.T,
    "names only": PLAIN,
    "names down the side": PLAIN.T,
    "a corner": PLAIN.set_axis(list("uvwxyz")).T.rename_axis("Bird ID"),
    "dates": PLAIN.set_axis(pd.date_range("2020-03-01", periods=6).astype(str)).T,
    "true and false": WIDE.astype(bool),
    "counts": WIDE * np.array([1, 3, 1, 1, 2, 1])[:, None],
    "other columns": PLAIN.assign(site=[0, 1] * 3, size=SEEN.sum(axis=1), by=list("pqpqpq")),
    "traits": WIDE.T.assign(sex=[0, 1, 1, 0]),
    "never seen": WIDE.assign(eve=0),
    "an empty flock": pd.concat([WIDE, 0 * WIDE[:1]]),
}
LISTS = {
    "a list": LONG,
    "in any order": LONG[::-1][["day", "bird", "flock"]],
    "repeats": pd.concat([LONG, LONG[:3]]),
    "an unknown bird": pd.concat([LONG, LONG[:1].assign(bird=None)]),
    "one known heading": LONG[["bird", "flock"]].rename(columns={"bird": "Vogel"}),
    "row numbers": LONG.rename(columns={"bird": "name"}).assign(id=range(len(LONG))),
    "melted": WIDE.rename_axis("group").reset_index().melt("group", var_name="ID"),
}


@pytest.mark.parametrize("name", TABLES | LISTS)
def test_layouts_need_no_option(tmp_path, name):
    frame = (TABLES | LISTS)[name]
    for source in frame, saved(tmp_path, frame, **{"index": False} if name in LISTS else {}):
        network = gn.from_sightings(source)
        assert network.nodes == tuple(BIRDS)
        assert_allclose(network.weights, SRI)


def test_other_sources(tmp_path):
    pairs = LONG[["flock", "bird"]]
    WIDE.replace(0, np.nan).to_excel(tmp_path / "a.xlsx")
    for source in tmp_path / "a.xlsx", sparse.coo_array(SEEN), SEEN.tolist(), SEEN > 0:
        assert_allclose(gn.from_sightings(source).weights, SRI)
    assert_allclose(gn.from_sightings(list(pairs.itertuples(index=False))).weights, SRI)
    bare = saved(tmp_path, pairs, index=False, header=False)
    for source in bare, np.argwhere(SEEN):
        assert_allclose(gn.from_sightings(source, gathering=1, individual=2).weights, SRI)


def test_the_summary_tells_what_was_done():
    table = np.insert(SEEN, 1, 0, axis=1) * 1.0
    table[0, 0], table[3, 2] = 4, np.nan
    network = gn.from_sightings(table, missing=0)
    assert (network.nodes, network.named) == (("1", "3", "4", "5"), True)
    for words in "took the rows for gatherings", "1 count above 1", "1 missing cell", "seen ('2')":
        assert words in network.summary()


def test_strata_in_every_form(tmp_path):
    def draws(source, strata):
        network = gn.from_sightings(source, strata=strata)
        assert repr(network.null).endswith("among 6 gatherings, within 2 strata")
        return network.null.sample(network, 5, rng=0)

    expected = draws(SEEN, DAYS)
    for source, strata in [
        (SEEN.T, np.array(DAYS)),
        (WIDE, list("aaabbb")),
        (WIDE.assign(tide=DAYS), "Tide"),
        (WIDE.assign(day=DAYS, site="x"), ["day", "site"]),
        (WIDE, pd.DataFrame({"day": DAYS, "site": "x"})),
        (saved(tmp_path, PLAIN.set_axis(pd.Index(DAYS, name="day"))), "day"),
        (WIDE.assign(day=DAYS).T, "day"),
        (LONG, "day"),
        (LONG, LONG.day),
    ]:
        assert_array_equal(draws(source, strata), expected)


SITES, DATES = "site,N,N,N,S,S,S,\n", "date" + ",2020-03-01" * 3 + ",2020-03-02" * 3 + ",\n"
HEADER = "bird,g1,g2,g3,g4,g5,g6,sex\n"
ROWS = WIDE.T.assign(sex=list("fmmf")).to_csv(header=False) + "eve,0,0,0,0,0,0,f\nfay,,,,,,,f\n"


@pytest.mark.parametrize(
    ("text", "strata"),
    [
        (HEADER + SITES + ROWS, "site"),
        (SITES + HEADER + ROWS, "Site"),
        (HEADER + ROWS + SITES, "site"),
        (HEADER + DATES + SITES + ROWS, "date"),
        ("Flocks in March\n" + DATES + HEADER + SITES + ROWS, ["date", "site"]),
        (HEADER.replace("g", "") + SITES.replace("site", "wood") + ROWS, "wood"),
        (HEADER + "day,1,1,1,2,2,2,\n" + ROWS, "day"),
    ],
)
def test_a_row_of_strata_above_or_below_the_individuals(tmp_path, text, strata):
    (path := tmp_path / "a.csv").write_text(text)
    network, expected = gn.from_sightings(path, strata=strata), gn.from_sightings(SEEN, strata=DAYS)
    assert network.nodes == tuple(BIRDS)
    assert list(network.attributes["sex"]) == list("fmmf")
    draws = [x.null.sample(x, 5, rng=0) for x in (network, expected)]
    assert_array_equal(*draws)


def test_other_rows_of_words(tmp_path):
    turned = WIDE.assign(site=list("NNNSSS")).T
    turned.to_excel(tmp_path / "a.xlsx")
    for source in turned, tmp_path / "a.xlsx", saved(tmp_path, turned[::-1], header=False):
        assert "2 strata" in repr(gn.from_sightings(source, strata="site").null)
        assert "Ignored: row 'site'" in gn.from_sightings(source).summary()
    with pytest.raises(ValueError, match="gathering 2 has no stratum"):
        gn.from_sightings(WIDE.assign(site=["N", "", *"NSSS"]).T, strata="site")
    network = gn.from_sightings(saved(tmp_path, WIDE.T.assign(sex=list("fmmf")).T[::-1]))
    assert dict(zip(network.nodes, network.attributes["sex"], strict=True))["bo"] == "m"


def test_flock_numbers_that_start_again_are_not_merged():
    again = LONG.assign(flock=(LONG.flock - 1) % 3)
    with pytest.raises(ValueError, match=r'gathering=\("day", "flock"\)'):
        gn.from_sightings(again)
    assert_allclose(gn.from_sightings(again, gathering=("day", "flock")).weights, SRI)
    with pytest.raises(ValueError, match="no strata that split"):
        gn.from_sightings(again, strata="day", gathering="flock")


def test_attributes_follow_the_individuals():
    sexes = {"ann": "f", "bo": "m", "cy": "m", "di": "f"}
    listed = pd.DataFrame({"name": ["zed", *BIRDS[::-1]], "sex": list("mfmmf")})
    for network in (
        gn.from_sightings(LONG.assign(sex=LONG.bird.map(sexes))),
        gn.from_sightings(WIDE.T.assign(sex=list("fmmf"))),
        gn.from_sightings(WIDE.assign(zed=0), nodes=listed),
        gn.from_sightings(LONG, nodes=listed),
    ):
        assert dict(zip(network.nodes, network.attributes["sex"], strict=True)) == sexes
    assert gn.from_sightings(SEEN, nodes=BIRDS).nodes == tuple(BIRDS)


def test_a_wide_file_with_no_labels_is_asked_about(tmp_path):
    np.savetxt(path := tmp_path / "a.csv", SEEN.T, "%d", ",")
    with pytest.raises(ValueError, match='rows="individuals" or rows="gatherings"'):
        gn.from_sightings(path)
    assert_allclose(gn.from_sightings(path, rows="individuals").weights, SRI)
    assert len(gn.from_sightings(SEEN.T).nodes) == 6


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (PLAIN.T.iloc[:, :3], {}, 'rows="individuals" or'),
        (WIDE.rename_axis("bird"), {}, 'rows="individuals" or'),
        (WIDE.replace(0, np.nan), {}, "'cy' in gathering 1 is missing.*missing=0"),
        (WIDE.assign(wind=[3, 5, 2, 8, 4, 6]), {}, "'wind' in gathering 1 is 3"),
        (WIDE * 0.5, {}, "is 0.5"),
        (-SEEN, {}, "is -1"),
        (WIDE.set_axis(list("abca"), axis=1), {}, "several nodes are named 'a'"),
        (np.eye(4)[:, :3], {}, "no two individuals"),
        (0 * SEEN, {}, "no two individuals"),
        (1 - np.eye(8), {}, "symmetric"),
        (gn.read_network(SRI), {}, "a network already"),
        (LONG.set_axis(list("xyz"), axis=1), {}, "gathering=.* and individual="),
        (LONG.assign(group=1), {}, "not clear which"),
        (LONG.assign(flock=LONG.flock.replace(2, None)), {}, "row 3 has no 'flock'"),
        (LONG.assign(present="maybe"), {}, "'maybe' in row 1"),
        (LONG, {"strata": "site"}, "no single column 'site'"),
        (LONG, {"strata": "flock"}, "no stratum has two gatherings"),
        (SEEN, {"strata": "day"}, "no column is headed 'day'"),
        (SEEN, {"strata": [1, 2, 2]}, "3 labels of strata for 6 gatherings"),
        (SEEN, {"strata": [1, 1, None, 2, 2, 2]}, "gathering 3 has no stratum"),
        (SEEN, {"index": "sir"}, "did you mean 'sri'"),
        (SEEN, {"rows": "birds"}, "gatherings, individuals, sightings"),
        (SEEN, {"symmetrize": "sum"}, "is for networks"),
    ],
)
def test_faults_are_named(source, options, message):
    with pytest.raises(ValueError, match=message):
        gn.from_sightings(source, **options)


def test_real_flocks_either_way_round(data):
    wytham = np.loadtxt(data / "raw/wytham_group_by_individual.csv", delimiter=",")
    sparrows = pd.read_csv(data / "raw/GCSPflocks2.csv", index_col=0).to_numpy().T
    for name, table in ("wytham_group_by_individual.csv", wytham), ("GCSPflocks2.csv", sparrows):
        network = gn.from_sightings(data / "raw" / name)
        seen = table.T > 0
        expected = (seen[:, None] & seen).sum(axis=2) / (seen[:, None] | seen).sum(axis=2)
        assert_allclose(network.weights, expected - np.eye(len(seen)))
        assert gn.permutation_test(network, gn.Cycle(), null=network.null, rng=0).pvalue == 0.001
