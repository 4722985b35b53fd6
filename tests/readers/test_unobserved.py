"""Pairs that could not be observed stay NaN, whatever else is done to the weights."""

import math

import numpy as np
import pytest
from scipy import sparse

import gpunet as gn

NAN = math.nan
WEIGHTS = np.array([[0, 1.5, 0, NAN], [1.5, 0, 3, 1], [0, 3, 0, 4], [NAN, 1, 4, 0]])
ROWS = "a,b,1.5\nb,c,3\nb,d,1\nc,d,4\na,d,NA\n"
MATRIX = ",a,b,c,d\na,NA,1.5,0,NA\nb,1.5,NA,3,1\nc,0,3,NA,4\nd,NA,1,4,NA\n"
MARKED = {
    "matrix": MATRIX,
    "triangle": ",a,b,c,d\na,NA,1.5,0,NA\nb,NA,NA,3,1\nc,NA,NA,NA,4\nd,NA,NA,NA,NA\n",
    "blank triangle": ",a,b,c,d\na,,,,\nb,1.5,,,\nc,0,3,,\nd,NaN,1,4,\n",
    "rounded": MATRIX.replace("1.5", "1.500000001", 1),
    "list": ROWS,
    "list with a copy": ROWS + "d,a,NaN\n",
    "list in both directions": ROWS + "b,a,1.5\nc,b,3\nd,b,1\nd,c,4\nd,a,NA\n",
}
BLANK = {"matrix": MATRIX.replace("NA", ""), "list": ROWS.replace("NA", "")}


def check(network):
    np.testing.assert_allclose(network.weights, WEIGHTS)
    assert (network.edges, network.unobserved, network.facts()["unobserved"]) == (4, 1, 1)
    assert network.summary().startswith("4 nodes, 4 edges, 1 unobserved pair;")


@pytest.mark.parametrize("contents", MARKED.values(), ids=MARKED)
def test_marked_pairs_need_no_option(read, contents):
    check(read(contents))
    assert read(contents, missing=0).unobserved == 0


def test_blanks_are_unobserved_only_on_request(read):
    for contents in BLANK.values():
        check(read(contents, missing=NAN))
    assert read(BLANK["matrix"], missing=0).unobserved == 0
    with pytest.raises(ValueError, match=r"1 missing weight.*missing=math\.nan"):
        read(BLANK["list"])


@pytest.mark.parametrize("contents", [MATRIX, ROWS])
def test_a_dash_may_mean_no_edge(read, contents):
    with pytest.raises(ValueError, match="missing weight"):
        read(contents.replace("NA", "-"))
    check(read(contents.replace("NA", "-"), missing=NAN))


def test_a_pivot_table_is_not_taken_for_unobserved_pairs():
    ring = np.roll(np.eye(8), 1, axis=0)
    with pytest.raises(ValueError, match="40 missing weights"):
        gn.read_network(np.where(ring + ring.T, 2, NAN))


@pytest.mark.parametrize("convert", [np.array, np.ma.masked_invalid, sparse.csr_array])
def test_arrays(convert):
    check(gn.read_network(convert(WEIGHTS)))


def test_a_sparse_network_stores_them(read):
    network = read(ROWS, nodes=range(3000))
    assert (network.weights.nnz, network.edges, network.unobserved) == (10, 4, 1)


@pytest.mark.parametrize("rule", ["mean", "sum", "max", "min"])
@pytest.mark.parametrize("rows", ["a,b,NA\nb,a,2\n", "a,b,2\nb,a,NA\n"])
def test_a_pair_that_is_partly_observed_needs_a_rule_and_stays_unobserved(read, rows, rule):
    rows += "b,c,1\nc,b,1\n"
    with pytest.raises(ValueError, match="symmetrize="):
        read(rows)
    for name in "symmetrize", "duplicates":
        network = read(rows, **{name: rule})
        assert (network.edges, network.unobserved) == (1, 1)


def test_counting_each_edge_as_one_keeps_them():
    network = gn.read_network(WEIGHTS, weight="none")
    np.testing.assert_array_equal(network.weights, np.sign(WEIGHTS))


@pytest.mark.parametrize(
    ("contents", "blanks"),
    [
        (",a,b,c,d\na,0,,1,2\nb,,0,3,4\nc,1,3,0,5\nd,2,4,5,0", 1),
        (",a,b,c,d\na,0,,1,2\nb,,0,0,4\nc,1,0,0,5\nd,2,4,5,0", 1),
        (",a,b,c,d\na,,,,2\nb,,,,\nc,,,,5\nd,2,,5,", 4),
        (",a,b,c,d\na,0,,1,1\nb,,0,0,1\nc,1,0,0,1\nd,1,1,1,0", 1),
        ("a;b;c;d\na;;;;\nb;1.5;;;\nc;;3;;\nd;2;;4;\n", 2),
        (",1.5,,2\n1.5,,3,\n,3,,4\n2,,4,\n", 2),
    ],
    ids=["no zeros", "zeros", "mostly blank", "binary", "in a triangle", "bare"],
)
def test_blank_pairs_are_asked_about(read, contents, blanks):
    with pytest.raises(ValueError, match=r"blank cell.*missing=0.*missing=math\.nan"):
        read(contents)
    unobserved = read(contents, missing=NAN)
    assert unobserved.unobserved == blanks
    filled = read(contents, missing=0).weights
    np.testing.assert_array_equal(filled, np.nan_to_num(unobserved.weights))


def test_a_blank_in_one_direction_is_asked_about(read):
    with pytest.raises(ValueError, match=r"1 blank cell, as for \('a', 'b'\)"):
        read(",a,b,c\na,0,,1\nb,2,0,3\nc,4,5,0", directed=True)


def test_blanks_among_ticks_are_no_edges(read):
    network = read(",a,b,c,d\na,,1,,1\nb,1,,,\nc,,,,1\nd,1,,1,")
    assert (network.edges, network.unobserved) == (3, 0)
