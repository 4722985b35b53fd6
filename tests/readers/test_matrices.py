"""One adjacency matrix in the ways that R, pandas and Excel save it, and faulty matrices."""

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("in_a_command")

WEIGHTS = np.array([[0, 1.5, 0, 2], [1.5, 0, 3, 0], [0, 3, 0, 4], [2, 0, 4, 0]])
ROWS = "a,0,1.5,0,2\nb,1.5,0,3,0\nc,0,3,0,4\nd,2,0,4,0\n"
BARE = "0,1.5,0,2\n1.5,0,3,0\n0,3,0,4\n2,0,4,0\n"
COUNTED = "".join(f"{at},{row}\n" for at, row in enumerate(BARE.split(), 1))

LABELLED = {
    "pandas": ",a,b,c,d\n" + ROWS,
    "named corner": "bird,a,b,c,d\n" + ROWS,
    "write.table": ('"a" "b" "c" "d"\n' + ROWS).replace(",", " "),
    "write.csv2": ('"","a","b","c","d"\n' + ROWS).replace(",", ";").replace(".", ","),
    "tabs": (",a,b,c,d\n" + ROWS).replace(",", "\t"),
    "title": "Birds in 2020,,,,\n,,,,\n,a,b,c,d\n" + ROWS + ",,,,\n",
    "other case": ", A ,B,C,D\n" + ROWS,
    "header only": "a,b,c,d\n" + BARE,
    "row labels only": ROWS,
    "header and row numbers": ",a,b,c,d\n" + COUNTED,
    "lower": ",a,b,c,d\na,,,,\nb,1.5,,,\nc,0,3,,\nd,2,0,4,\n",
    "write.table of a lower triangle": "a;b;c;d\na;;;;\nb;1.5;;;\nc;0;3;;\nd;2;0;4;\n",
    "phylip": "4\na\nb 1.5\nc 0 3\nd 2 0 4\n",
    "ragged lower": ",a,b,c,d\na\nb,1.5\nc,0,3\nd,2,0,4\n",
    "upper with NA": ",a,b,c,d\na,NA,1.5,0,2\nb,NA,NA,3,0\nc,NA,NA,NA,4\nd,NA,NA,NA,NA\n",
    "any diagonal": ",a,b,c,d\na,x,1.5,0,2\nb,1.5,Inf,3,0\nc,0,3,-,4\nd,2,0,4,7\n",
    "labels on the right": "a,b,c,d,\n" + "".join(f"{row[2:]},{row[0]}\n" for row in ROWS.split()),
    "column of notes": ",a,b,c,d,Remarks\n" + ROWS.replace("\n", ",checked\n"),
    "other column order": ",d,b,a,c\na,2,1.5,0,0\nb,0,0,1.5,3\nc,4,3,0,0\nd,0,0,2,4\n",
}
UNLABELLED = {
    "commas": BARE,
    "aligned": "  " + BARE.replace(",", "   "),
    "title": "Birds\n\n" + BARE,
    "empty rows and a trailing comma": BARE.replace("\n", ",\n") + ",,,,\n,,,,\n",
    "pandas without an index": "0,1,2,3\n" + BARE,
    "r defaults": '"","V1","V2","V3","V4"\n' + COUNTED,
    "a missing corner": "NA" + BARE[1:],
    "a blank diagonal": ",1.5,0,2\n1.5,,3,0\n0,3,,4\n2,0,4,\n",
    "upper": "0,1.5,0,2\n0,0,3,0\n0,0,0,4\n0,0,0,0\n",
    "blank lower": ",1.5,0,2\n,,3,0\n,,,4\n,,,\n",
    "blank upper": ",,,\n1.5,,,\n0,3,,\n2,0,4,\n",
    "title over a blank upper": "Birds,,,\n,,,\n,,,\n1.5,,,\n0,3,,\n2,0,4,\n",
    "ragged": "1\n1.5 1\n0 3 1\n2 0 4 1\n",
}


@pytest.mark.parametrize("contents", LABELLED.values(), ids=LABELLED)
def test_labelled(read, contents):
    network = read(contents)
    np.testing.assert_array_equal(network.weights, WEIGHTS)
    assert (network.nodes, network.named) == (tuple("abcd"), True)


@pytest.mark.parametrize("contents", UNLABELLED.values(), ids=UNLABELLED)
def test_unlabelled(read, contents):
    network = read(contents)
    np.testing.assert_array_equal(network.weights, WEIGHTS)
    assert (network.nodes, network.named) == (tuple("1234"), False)


def test_headings_that_r_has_mangled(read, pairs):
    network = read('"","X7609","B.M.G"\n"7609",0,2\n"B/M-G",2,0\n')
    assert pairs(network) == {"7609-B/M-G": 2}


def test_labels_that_look_like_the_headings_of_a_list(read):
    np.testing.assert_array_equal(read("roi1,roi2,roi3,roi4\n" + BARE).weights, WEIGHTS)


def test_labels_that_look_like_weights(read, pairs):
    assert pairs(read(",1.1,1.2,2.1\n1.1,0,3,0\n1.2,3,0,0\n2.1,0,0,0\n")) == {"1.1-1.2": 3}


def test_weights_beside_a_blank_corner_are_not_taken_for_labels(read):
    with pytest.raises(ValueError, match=r"labels or weights.*--no-header"):
        read(BARE[1:])
    np.testing.assert_array_equal(read(BARE[1:], header=False).weights, WEIGHTS)
    assert read(BARE[1:], header=True).nodes == ("1.5", "0", "2")


def test_a_triangle_with_crosses_on_its_diagonal(read):
    lower = np.tril(np.arange(36).reshape(6, 6) / 4, -1)
    rows = ([*map(str, lower[at, :at]), "X", *[""] * (5 - at)] for at in range(6))
    network = read("".join(",".join(row) + "\n" for row in rows))
    np.testing.assert_array_equal(network.weights, lower + lower.T)


def test_a_small_triangle_under_numbers_is_no_edge_list(read, pairs):
    assert pairs(read("1,2,3\n4,0,6\n0,5,9\n0,0,5\n")) == {"1-3": 6, "2-3": 9}


def test_an_isolated_node_survives_among_blanks(read):
    assert read(",1.5,,\n1.5,,2,\n,2,,\n,,,\n", missing=0).weights.shape == (4, 4)


def test_logical_matrix(read, pairs):
    assert pairs(read(",a,b\na,FALSE,TRUE\nb,TRUE,FALSE\n")) == {"a-b": 1}
    assert pairs(read("FALSE,TRUE,FALSE\nTRUE,FALSE,FALSE\nFALSE,FALSE,FALSE\n")) == {"1-2": 1}


def test_asymmetry_from_rounding_is_averaged(read):
    network = read(BARE.replace("1.5", "1.5001", 1))
    assert network.weights[0, 1] == network.weights[1, 0] == pytest.approx(1.50005)
    assert "rounding" in network.summary()


def test_node_list_names_the_rows(read):
    assert read(BARE, nodes=list("wxyz")).nodes == tuple("wxyz")
    with pytest.raises(ValueError, match="2 names for the 4 rows"):
        read(BARE, nodes=["w", "x"])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (BARE.replace("1.5", "1.6", 1), r"asymmetric.*\('1', '2'\).*--symmetrize"),
        (",a,b,c\na,0,9000000,1\nb,9000001,0,2\nc,1,2,0\n", "--symmetrize"),
        (BARE.replace("3", "Inf"), "2 missing or infinite weights.*--missing"),
        (",a,b,c,d\n" + ROWS.replace("3", "three", 1), r"'three' for \('b', 'c'\)"),
        (",a,b,c,e\n" + ROWS, "only one side has 'd', 'e'"),
        (",a,b,c,d\n" + ROWS[:24], "2 rows and 4 columns"),
        (",a,b,b\na,0,1,2\nb,1,0,3\nb,2,3,0\n", "'b' twice"),
        (",x,y,z\na,1,2,3\nb,2,3,1\n", "2 rows and 3 columns"),
        (",1,2,3,4,7\n" + "".join(f"{row},0,0,0,0,0\n" for row in "12346"), "has '6', '7'"),
        ("from,2,3,4\n1,1.5,0,2\n2,0,3,0\n3,0,0,4\n", "only one side has '1', '4'"),
        (",1,2,3\n0,1.5,0,2\n1,0,3,0\n2,0,0,4\n", "only one side has '0', '3'"),
        (BARE[:20], "not a square matrix"),
        (BARE[:-5], "cut short"),
        (",a,b,Total\na,0,1,1\nb,1,0,1\nTotal,1,1,2\n", "totals"),
        ("a\nb,1.5\nc,0,3\nd,2,0,4\n", "lack its diagonal"),
        ("1.5\n0 3\n2 0 4\n", "lack its diagonal"),
        (",3,1,2\n3,,5,6\n1,5,,7\n2,6,7,\n", "labels or weights.*--no-header"),
    ],
)
def test_faults_are_named(read, contents, message):
    with pytest.raises(ValueError, match=message):
        read(contents)


def test_a_blank_diagonal_makes_no_labels_of_the_first_weights(read):
    half = np.triu(np.random.default_rng(0).random((30, 30)), 1).round(8)
    matrix = half + half.T
    matrix[0, 5] += 1e-8
    saved = "".join(",".join(str(x or "") for x in row) + "\n" for row in matrix.tolist())
    np.testing.assert_allclose(read(saved).weights, matrix, atol=1e-8)
