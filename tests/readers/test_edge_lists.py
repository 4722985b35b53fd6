"""One edge list in the many ways that people save it, and the lists that need a decision."""

import gzip
import unicodedata
from itertools import combinations

import pytest

pytestmark = pytest.mark.usefixtures("in_a_command")

CLEAN = "Source,Target,Weight\nAnn Lee,José,1.5\nJosé,NA,2\nNA,nan,0.25\nnan,Ann Lee,1234.5\n"
EDGES = {"Ann Lee-José": 1.5, "José-NA": 2, "NA-nan": 0.25, "Ann Lee-nan": 1234.5}
ROWS = CLEAN.partition("\n")[2]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
RING = {"1-2": 3, "2-3": 1, "3-4": 2, "4-5": 2, "5-6": 4, "1-6": 5}

SAVED = {
    "clean": CLEAN,
    "no header": ROWS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("Ann Lee", '"Ann Lee"').replace(",", "   "),
    "space after commas": CLEAN.replace(",", ", "),
    "space before quotes": CLEAN.replace("José", '"José"').replace(",", ", "),
    "decimal commas": EUROPEAN,
    "decimal commas and no header": EUROPEAN.partition("\n")[2],
    "points between thousands": EUROPEAN.replace("1234", "1.234"),
    "spaces between thousands": EUROPEAN.replace("1234", "1\xa0234"),
    "commas between thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("José", unicodedata.normalize("NFD", "José"), 1),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "title": "Birds of the wood, 2020\n\n" + CLEAN,
    "title from a spreadsheet": "Birds,,\n,,\nExported,2020-01-02,\n" + CLEAN,
    "title and no header": "Birds\n" + ROWS,
    "title and unusual header": "Birds\nbird,partner,strength\n" + ROWS,
    "excel's sep line": "sep=;\n" + EUROPEAN,
    "empty rows": "\n" + CLEAN.replace("2\n", "2\n\n,,\n  \n") + ",,\n\n",
    "offset as on a sheet": ",,,\n" + "".join(f",{row}\n" for row in CLEAN.splitlines()),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "other case and spacing": " SOURCE , target,WEIGHT \n" + ROWS,
    "comments": "% made by hand\n# twice\n" + CLEAN.replace("2\n", "2\n# a note, a, b\n"),
    "commented header": "#source,target,weight\n" + ROWS,
    "reversed columns": "\n".join(",".join(r.split(",")[::-1]) for r in CLEAN.splitlines()),
    "pandas' default header": "0,1,2\n" + ROWS,
    "pandas index": "".join(
        f"{at - 1 if at else ''},{row}\n" for at, row in enumerate(CLEAN.splitlines())
    ),
    "r row names": "".join(f"{at or ''},{row}\n" for at, row in enumerate(CLEAN.splitlines()))[1:],
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("contents", SAVED.values(), ids=SAVED)
def test_the_way_of_saving_changes_nothing(read, pairs, contents):
    network = read(contents)
    assert pairs(network) == EDGES
    assert network.nodes == ("Ann Lee", "José", "NA", "nan")


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ("10 2\n2 700\n700 10\n", {"10-2": 1, "2-700": 1, "10-700": 1}),
        ("a b\nb c\n", {"a-b": 1, "b-c": 1}),
        ("u v\nv w\nw u\n", {"u-v": 1, "v-w": 1, "u-w": 1}),
        ("from,to\na,b\nc,d\n", {"a-b": 1, "c-d": 1}),
        ("My birds\nfrom to\na b\nc d\n", {"a-b": 1, "c-d": 1}),
        ("bird1,bird2\na,b\nc,d\n", {"a-b": 1, "c-d": 1}),
        ("bird,partner\n1,2\n3,4\n5,6\n", {"1-2": 1, "3-4": 1, "5-6": 1}),
        ("1, 2, 3\n2, 4, 5\n", {"1-2": 3, "2-4": 5}),
        ("a b 0,5\nb c 1,25\n", {"a-b": 0.5, "b-c": 1.25}),
        ("1 2\t3\n2 4\t5\n", {"1-2": 3, "2-4": 5}),
        ("a\tb\t3\nb c 5\nc\td\t1\n", {"a-b": 3, "b-c": 5, "c-d": 1}),
        ("Bird 1\tBird 2\t3\nBird 2\tBird 3\t5\n", {"Bird 1-Bird 2": 3, "Bird 2-Bird 3": 5}),
        ('"Lee, A",b,1\nb,"say ""hi""",2\n', {"Lee, A-b": 1, 'b-say "hi"': 2}),
        ('"a, ", "b, ""c""", 1\n"a, ", "d", 2\n', {'a,-b, "c"': 1, "a,-d": 2}),
        ('a,  "b, c",  1\na,  "d",  2\n', {"a-b, c": 1, "a-d": 2}),
        ("a b 1 # first\nb c -2\n", {"a-b": 1, "b-c": -2}),
        ("#x,#y,1\n#y,#z,2\n", {"#x-#y": 1, "#y-#z": 2}),
        ("007,7,1\n7,8,2\n", {"007-7": 1, "7-8": 2}),
        ("from,to,weight\n7,8,2\n0x7,7,1\n", {"0x7-7": 1, "7-8": 2}),
        ("C++ (é\\,b\nc,C++ (é\\\n", {"C++ (é\\-b": 1, "C++ (é\\-c": 1}),
        ("1.0e+00 2.0e+00 0.5\n2.0 1e+05 3\n", {"1-2": 0.5, "100000-2": 3}),
        ("a b {'weight': 2.5}\nb c {'weight': np.float64(3.0)}\n", {"a-b": 2.5, "b-c": 3}),
        ("0 1 {}\n0 2 {}\n", {"0-1": 1, "0-2": 1}),
        ("a b 2\nb a 2\nb c 1\n", {"a-b": 2, "b-c": 1}),
        ("a b\nb a\nb c\nc b\n", {"a-b": 1, "b-c": 1}),
        ("a b 2\na b 2\nb c 1\n", {"a-b": 2, "b-c": 1}),
        ("# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t1\n3\t3\n", {"1-2": 1}),
        ("% sym posweighted\n1 2 3 1200\n2 3 4 1300\n", {"1-2": 3, "2-3": 4}),
        ("% bip unweighted\n1 1\n2 1\n", {"left 1-right 1": 1, "left 2-right 1": 1}),
        ("from,to,2019\na,b,3\nb,c,4\n", {"a-b": 3, "b-c": 4}),
        (",bird,partner\n0,a,b\n1,b,c\n", {"a-b": 1, "b-c": 1}),
        (",,0\na,b,2\nb,c,3\n", {"a-b": 2, "b-c": 3}),
        (",level_0,level_1,0\n0,a,b,2\n1,b,c,3\n", {"a-b": 2, "b-c": 3}),
        ("gene1 gene2 0.5\ngene3 gene4 1\n", {"gene1-gene2": 0.5, "gene3-gene4": 1}),
        ("id2 id4\nid1 id2\nid1 id3\n", {"id2-id4": 1, "id1-id2": 1, "id1-id3": 1}),
        ("1 2 3\n2 3 1\n3 4 2\n4 5 2\n5 6 4\n6 1 5\n", RING),
        ("city,neighbour,km\n1,2,11.3\n1,3,4\n", {"1-2": 11.3, "1-3": 4}),
        ("from,to,edge_id,n_calls\na,b,71,3\nb,c,72,4\n", {"a-b": 3, "b-c": 4}),
        ("from,to,age1,age2\na,b,7,3\nb,c,3,4\n", {"a-b": 1, "b-c": 1}),
        ('"V1" "V2"\n"1" "a" "b"\n"2" "b" "c"\n', {"a-b": 1, "b-c": 1}),
        ("%0 %1 2\n%1 a 3\n%0 a 1\n", {"%0-%1": 2, "%1-a": 3, "%0-a": 1}),
        ("#save.py\n# GMT Mon Jan  6 09:00:00 2025\n# \n0 1 2\n1\n2\n", {"0-1": 1, "0-2": 1}),
        (
            "chromosome,partner\n1,Y\n2,6\n2,3\n3,4\n4,6\n",
            {"1-Y": 1, "2-6": 1, "2-3": 1, "3-4": 1, "4-6": 1},
        ),
        ("time,i,j\n20,1,2\n40,2,3\n", {"1-2": 1, "2-3": 1}),
        ("from,to,year,count\na,b,2001,3\nb,c,2002,4\n", {"a-b": 3, "b-c": 4}),
    ],
)
def test_small_lists(read, pairs, contents, expected):
    assert pairs(read(contents)) == expected


def test_gephi_weight_is_found_by_name(read, pairs):
    network = read(
        "Source,Target,Type,Id,Label,timeset,Weight,rank\n"
        "1,2,Undirected,0,,,2.5,7\n2,3,Undirected,1,,,4,8\n3,3,Undirected,2,,,1,9\n"
    )
    assert pairs(network) == {"1-2": 2.5, "2-3": 4}
    assert network.summary() == (
        "3 nodes, 2 edges; weight: column 'Weight'\n"
        "Ignored: column 'Id', column 'rank'; 1 self-loop"
    )


@pytest.mark.parametrize(
    ("contents", "message", "options", "expected"),
    [
        ("a b 1\nb a 3\n", "directed.*--symmetrize", {"symmetrize": "mean"}, {"a-b": 2}),
        ("a b 1\nb a 3\n", "--duplicates", {"duplicates": "sum"}, {"a-b": 4}),
        ("% asym\n1 2\n2 3\n", "--symmetrize", {"symmetrize": "max"}, {"1-2": 1, "2-3": 1}),
        ("Source,Target,Type\na,b,Directed\n", "--symmetrize", {"directed": True}, {"a-b": 1}),
        ("a b 1\na b 3\n", "repeated.*--duplicates", {"duplicates": "last"}, {"a-b": 3}),
        ("a b\na b\nb a\n", "--duplicates", {"duplicates": "sum"}, {"a-b": 3}),
        (
            "from,to,weight,day\na,b,2,1\nb,a,2,2\nb,c,1,2\n",
            "--duplicates",
            {"duplicates": "sum"},
            {"a-b": 4, "b-c": 1},
        ),
        (
            "a b 1\nb a 1\na b 2\nb a 2\n",
            "--duplicates",
            {"duplicates": "sum"},
            {"a-b": 3},
        ),
        (
            "from,to,calls,texts\na,b,1,2\n",
            "'calls', 'texts'.*--weight",
            {"weight": "Texts"},
            {"a-b": 2},
        ),
        ("a b 1 2\n", "several.*--weight", {"weight": 4}, {"a-b": 2}),
        ("a b 1262304000\n", "times.*--weight none", {"weight": "none"}, {"a-b": 1}),
        (
            "20 1 2\n40 1 3\n40 2 3\n60 1 2\n",
            "time.*--columns 2 3",
            {"columns": (2, 3), "duplicates": "sum"},
            {"1-2": 2, "1-3": 1, "2-3": 1},
        ),
        ("100 a b\n200 c d\n", "--columns 2 3", {"columns": (2, 3)}, {"a-b": 1, "c-d": 1}),
        ("date,who,whom\n2020-01-02,a,b\n", "--columns", {"columns": ("who", "whom")}, {"a-b": 1}),
        ("a,b,1\nb,c,\n", "1 missing weight.*--missing", {"missing": 0}, {"a-b": 1}),
        ("a b\nb c 2\nc d 3\n", "--missing", {"missing": 1}, {"a-b": 1, "b-c": 2, "c-d": 3}),
        ("a,b,NA\nb,c,NA\n", "--weight none", {"weight": "none"}, {"a-b": 1, "b-c": 1}),
        ("a,b,inf\n", "infinite", {"missing": 9}, {"a-b": 9}),
        ("a\tb\t1,234\nb\tc\t5\n", "--decimal", {"decimal": "point"}, {"a-b": 1234, "b-c": 5}),
        ("a;b;1.234\nb;c;5\n", "--decimal", {"decimal": "comma"}, {"a-b": 1234, "b-c": 5}),
        ("1 2 5\n2 3 1\n3 1 2\n", "--layout", {"layout": "edges"}, {"1-2": 5, "2-3": 1, "1-3": 2}),
        ("0 1 2\n1 0 3\n2 3 0\n", "--layout", {"layout": "matrix"}, {"1-2": 1, "1-3": 2, "2-3": 3}),
        ("cat,dog\na,b\nb,c\n", "--no-header", {"header": True}, {"a-b": 1, "b-c": 1}),
        ("0,1,2\n3,4,0.5\n", "--no-header", {"header": True}, {"3-4": 0.5}),
        (
            "a pp b\nb pd c\nb pp d\nd pp a\n",
            "--columns 1 3",
            {"columns": (1, 3)},
            {"a-b": 1, "b-c": 1, "b-d": 1, "a-d": 1},
        ),
        ("Birds, spring 2020\na b 1\nb c 2\n", "title", {"header": True}, {"a-b": 1, "b-c": 2}),
        ("Colony 3\n1 2\n2 3\n", "title", {"header": True}, {"1-2": 1, "2-3": 1}),
        ("4 2\n1 3\n3 4\n", "--header", {"header": True}, {"1-3": 1, "3-4": 1}),
        ("0,1\n1,2\n2,3\n", "--header", {"header": True}, {"1-2": 1, "2-3": 1}),
        ("0,1,2\n5,6,3\n", "--header", {"header": True}, {"5-6": 3}),
        ("id1,id2\nid1,id3\n", "--no-header", {"header": False}, {"id1-id2": 1, "id1-id3": 1}),
        ("from,to,met\na,b,TRUE\nb,c,FALSE\n", "--weight met", {"weight": "met"}, {"a-b": 1}),
        ("id,a,b\n1,1,2\n", "--columns 2 3", {"columns": (2, 3)}, {"1-2": 1}),
        (
            "0,4,5\n1,1,6\n2,3,4\n3,1,2\n4,5,6\n5,2,3\n",
            "--columns 2 3",
            {"columns": (2, 3)},
            dict.fromkeys(RING, 1),
        ),
        (
            "seen,partner,bird\n3,2,1\n15,3,2\n1,4,3\n2,5,4\n7,1,5\n",
            "a weight.*--columns 2 3",
            {"columns": (2, 3), "weight": "seen"},
            {"1-2": 3, "2-3": 15, "3-4": 1, "4-5": 2, "1-5": 7},
        ),
        (
            "Source,Target,Type\na,b,Mutual\nb,c,Directed\n",
            "--symmetrize",
            {"symmetrize": "min"},
            {"a-b": 1},
        ),
        (
            "a b 1\nb c 2\nTotal a 4\n",
            "--footer 1.*--footer 0",
            {"footer": 0},
            {"a-b": 1, "b-c": 2, "Total-a": 4},
        ),
        (
            "km,neighbour,city\n33,3,1\n4,4,1\n93,1,1\n16,4,3\n25,6,3\n",
            "--columns 2 3",
            {"columns": (2, 3), "weight": "km"},
            {"1-3": 33, "1-4": 4, "3-4": 16, "3-6": 25},
        ),
        ("0,1\n2,3\n0,2\n", "--header", {"header": True}, {"2-3": 1, "0-2": 1}),
        (
            "seen,partner,bird\n1,4,1\n3,5,4\n",
            "--columns 2 3",
            {"columns": (2, 3), "weight": "seen"},
            {"1-4": 1, "4-5": 3},
        ),
        (
            "0,0,1\n1,1,3\n2,1,5\n3,2,3\n",
            "--columns 2 3",
            {"columns": (2, 3)},
            {"0-1": 1, "1-3": 1, "1-5": 1, "2-3": 1},
        ),
        ("0,1,2,3\n1,0,0,0\n2,0,0,4\n3,0,4,0\n", "labels or weights", {"header": True}, {"2-3": 4}),
        ("from,to,km\na,b,113\nb,c,4\n", "--weight km", {"weight": "km"}, {"a-b": 113, "b-c": 4}),
        ("from,to,p.value\na,b,0.01\n", "--weight none", {"weight": "none"}, {"a-b": 1}),
        ("a:b:2\n", "--delimiter", {"delimiter": ":"}, {"a-b": 2}),
    ],
)
def test_a_guess_is_refused_and_the_option_settles_it(
    read, pairs, contents, message, options, expected
):
    with pytest.raises(ValueError, match=message):
        read(contents)
    assert pairs(read(contents, **options)) == expected


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("a,b,heavy\nb,c,2\nc,a,3\n", "'heavy'.* not a number"),
        ("a,b,10%\nb,c,20%\n", "'10%'.* not a number"),
        (CLEAN + "Total,,1238.25\n", "'Total'.* lacks a node"),
        ("from,to,weight\na,b,1,5\nb,c,2\n", "more cells than the header"),
        ("from,to,weight\n1,2,1,5\n1,3,2,5\n", "more cells than the header"),
        ("from;to;weight\na;b;1,5\nb;c;2.5\n", "'2.5'.* not a number"),
        ("a b 1\n%0 b 2\nb d 3\n", "comment or an edge"),
        ("a,b,1\n#c,b,2\nb,d,3\n", "comment or an edge"),
        ("1,2,1\n#REF!,3,2\n2,4,3\n5,6,1\n", "comment or an edge"),
        ("from,to\na,b\nfrom,to\nb,c\n", "'from', 'to'. is no edge"),
        ("a,b,\n" * 100 + "b,c,2\n", "100 missing weights"),
        ('from,to\na,"b\nb,c\nc,d\n', "unexpected end of data"),
        ("Bo Cy\nAnn Lee Bo\nCy Di\nDi Bo\n", "put quotes around names"),
        ("Ann Lee Bo 3\nBo Cy 2\nCy Di 1\nDi Bo 1\n", "put quotes around names"),
        ("a b {'count': 2}\n", "no weight among"),
        ("% sym\n% 3 4 4\n1 2\n2 3\n", "declares 3 edges"),
        ("Id,Label\n1,a\n2,b\n", "table of nodes"),
        ("(1, 2, 0.5)\n(2, 3, 1.5)\n", "brackets"),
        ("#save.py\n# GMT Mon Jan  6 09:00:00 2025\n# \n0 1\n1 {}\n", "adjacency list"),
        ("Source,Target\n", "no edges"),
        ("# nothing here\n", "only comments"),
    ],
)
def test_faults_are_named(read, contents, message):
    with pytest.raises(ValueError, match=message):
        read(contents)


@pytest.mark.parametrize(
    ("rule", "expected"), {"sum": 9, "mean": 3, "max": 6, "min": 1, "first": 2, "last": 1}.items()
)
def test_duplicates(read, pairs, rule, expected):
    network = read("a b 2\nc d 5\nb a 6\nd c 5\na b 1\n", duplicates=rule)
    assert pairs(network) == {"a-b": expected, "c-d": 5}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("sum", {"a-b": 8, "b-c": 4}),
        ("mean", {"a-b": 4, "b-c": 2}),
        ("max", {"a-b": 6, "b-c": 4}),
        ("min", {"a-b": 2}),
    ],
)
def test_symmetrize_counts_an_absent_arc_as_zero(read, pairs, rule, expected):
    assert pairs(read("a b 2\nb a 6\nb c 4\n", symmetrize=rule)) == expected


FRIENDS = "ann bo 3\nbo cy 1\ncy ann 2\ncy di 2\ndi ann 4\n"
NUMBERS = "1 2 3\n2 3 1\n3 1 2\n3 4 2\n4 1 4\n"
LONG = "".join(f"{a}x {b}x 1.5\n" for a, b in combinations("abcdef", 2))


@pytest.mark.parametrize(
    ("rows", "footer"),
    [
        (FRIENDS, "total all 57\n"),
        (FRIENDS, "Total ann 9\n\nTotal bo 4\n"),
        (FRIENDS, "Sum Sum 12\nMean Mean 2.4\n"),
        (FRIENDS, "every pair 12\n"),
        (FRIENDS, "n = 5\n"),
        (FRIENDS, "Source: Smith 2020\n"),
        (FRIENDS, "Total\n"),
        (FRIENDS.replace(" ", ","), "Total,,123\n,,\n"),
        (NUMBERS, "13 11 12\n"),
        (NUMBERS, "exported 5 2020\n"),
        ("1 2\n2 3\n3 1\n", "3 rows\n"),
        (LONG, "exported today 57\n"),
        (LONG, "Field Notebook 2\n"),
        (FRIENDS, "Max weight 4\n"),
    ],
)
def test_a_footer_is_no_edge(read, pairs, rows, footer):
    with pytest.raises(ValueError, match="--footer"):
        read(rows + footer)
    count = sum(bool(line.strip(",")) for line in footer.splitlines())
    network = read(rows + footer, footer=count)
    assert (network.nodes, pairs(network)) == (read(rows).nodes, pairs(read(rows)))
    assert f"the last {count} row" in network.summary()


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        (FRIENDS, "ed flo 1\n"),
        (NUMBERS, "8 9 1\n"),
        (LONG, "ed flo 1\nflo gus 2\n"),
        (LONG, "max ax 1\n"),
        (LONG, "ed flo 1\n"),
        (FRIENDS, "max flo 1\n"),
    ],
)
def test_new_nodes_in_the_last_rows_are_no_footer(read, rows, last):
    assert read(rows + last).edges == (rows + last).count("\n")


def test_numbered_nodes_are_in_numeric_order(read):
    assert read("10 9\n100 9\n").nodes == ("9", "10", "100")


def test_konect_header_declares_isolated_nodes(read, pairs):
    network = read("% sym unweighted\n% 2 5 5\n1 2\n2 4\n")
    assert (len(network.nodes), pairs(network)) == (5, {"1-2": 1, "2-4": 1})


@pytest.mark.parametrize(
    "listed", ["a\nAnn Lee\nb\n", "Label,Id\nx,a\ny,Ann Lee\n", "name\nAnn Lee"]
)
def test_node_list_adds_isolated_nodes(read, pairs, tmp_path, listed):
    (tmp_path / "nodes.csv").write_text(listed)
    network = read("a b 2\n", nodes=tmp_path / "nodes.csv")
    assert (network.nodes, pairs(network)) == (("a", "b", "Ann Lee"), {"a-b": 2})
    assert network.weights.shape == (3, 3)


def test_spaces_within_quotes_survive_in_aligned_columns(read):
    network = read('"Mary  Ann"  Bob  2\nBob   "Cy Lee"   3\n')
    assert set(network.nodes) == {"Mary  Ann", "Bob", "Cy Lee"}
