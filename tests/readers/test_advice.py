"""Other programs' exports are read rightly, at once or by doing what the refusal says."""

import argparse
import ast
import csv
import re
import shlex
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpunet as gn
from gpunet.alignment.bipartite import read_two_sides
from gpunet.cli import main, reading

CASES = Path(__file__).with_name("cases")
with (CASES / "EXPECTED.tsv").open() as table:
    EXPECTED = {row["file"]: row for row in csv.DictReader(table, delimiter="\t")}
TWO_MODE = EXPECTED.pop("group-by-individual-numbered.csv")
PARTS = {"pajek-two-relations.net": "grooms", "dl-two-matrices.dl": "COUNT"}
WORD = r"""(?:'[^']*'|[^\s,;]+)"""


def by_command(path, words):
    parser = argparse.ArgumentParser()
    reading.add_reading_arguments(parser)
    args = parser.parse_args(shlex.split(" ".join(words)))
    with args.wording():
        return reading.read_with(gn.read_network, path, args)


def by_python(path, words):
    call = ast.parse(f"read({', '.join(words)})", mode="eval").body
    return gn.read_network(path, **{k.arg: ast.literal_eval(k.value) for k in call.keywords})


ADVICE = {
    by_command: rf"--columns {WORD} {WORD}|--(?:no-)?header|--\w+ {WORD}",
    by_python: r"""\b\w+=(?:\([^)]*\)|"[^"]*"|\w+)""",
}


def follow(read, path, part=None, words=()):
    """The networks at the end of every path through the advice."""
    try:
        return [read(path, words)]
    except ValueError as error:
        message = str(error)
    assert ("--" in message) == (read is by_command), message
    cures = re.findall(ADVICE[read], message)
    assert cures, message
    assert len(words) < 3, message
    if part:
        assert repr(part) in message
        cures = [cure.replace("NAME", f'"{part}"') for cure in cures]
    return [network for cure in cures for network in follow(read, path, None, (*words, cure))]


@pytest.mark.parametrize("read", ADVICE)
@pytest.mark.parametrize("name", EXPECTED)
def test_every_piece_of_advice_gives_the_right_reading(name, read):
    row = EXPECTED[name]
    if row["wanted"] == "read":
        read(CASES / name, ())
    for network in follow(read, CASES / name, PARTS.get(name)):
        found = len(network.nodes), network.edges, network.weights.sum() / 2
        assert found == (int(row["nodes"]), int(row["edges"]), float(row["weight_sum"]))


@pytest.mark.parametrize("read", ADVICE)
@pytest.mark.parametrize(
    "contents",
    [
        "4 3\n1 2\n2 3\n1 3\n",
        "4 4 3\n1 2 1\n2 3 1\n1 3 1\n",
        "from,to,ref\n1,2,9001\n2,3,9002\n1,3,9001\n",
        "1 2 18007919\n2 3 18015838\n1 3 18015838\n2 2 18015838\n",
        "1 2 3\n2 3\n3\n4\n5\n",
    ],
)
def test_where_only_the_user_knows_one_of_the_cures_is_right(tmp_path, pairs, contents, read):
    (tmp_path / "a.txt").write_text(contents)
    with pytest.raises(ValueError, match=ADVICE[read]) as refusal:
        read(tmp_path / "a.txt", ())
    found = []
    for cure in re.findall(ADVICE[read], str(refusal.value)):
        with suppress(ValueError):
            found.append(pairs(read(tmp_path / "a.txt", [cure])))
    assert {"1-2": 1, "2-3": 1, "1-3": 1} in found


@pytest.mark.parametrize(
    "name", ["cytoscape-weight-resaved.graphml", "dl-labels.dl", "edges.xls", "cyto-edge-table.csv"]
)
def test_two_exports_name_their_nodes_alike(pairs, name):
    first = gn.read_network(CASES / "cytoscape-weight.graphml")
    assert pairs(gn.read_network(CASES / name)) == pairs(first)


SEEN = np.random.default_rng(0).integers(2, size=(9, 5)).astype(str)
BIRDS = "ann,bo,cy,di,ed\n"


@pytest.mark.parametrize(
    "contents",
    [
        (CASES / TWO_MODE["file"]).read_text(),
        "".join(",".join(row) + "\n" for row in SEEN),
        BIRDS + "".join(",".join(row) + "\n" for row in SEEN),
        "date,site," + BIRDS + "".join(f"2020-01-02,x,{','.join(row)}\n" for row in SEEN),
        ",bee,fly\nrose,12,0\niris,0,5\nlily,7,2\nflax,1,1\n",
        ",bee,fly,ant\nrose,12,0,1\niris,0,5,1\nlily,7,2,0\n",
    ],
)
def test_a_two_mode_table_points_to_sightings(tmp_path, capsys, contents):
    (path := tmp_path / "a.csv").write_text(contents)
    with pytest.raises(ValueError, match=r"two-mode.*gpunet\.from_sightings"):
        gn.read_network(path)
    assert main(["test", str(path)]) == 2
    assert re.search("two-mode.*--sightings", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("name", "pairs", "edges"), [(TWO_MODE["file"], 24, 12), ("pajek-two-mode-matrix.net", 6, 4)]
)
def test_two_mode_files_align_as_the_advice_says(name, pairs, edges):
    found = read_two_sides(CASES / name).weights
    assert (np.prod(found.shape), (found != 0).sum()) == (pairs, edges)
    assert main(["align", str(CASES / name), str(CASES / name), "--bipartite"]) == 0


@pytest.mark.parametrize("name", ["pajek-two-mode-matrix.net", "r-write-table-two-sided.txt"])
def test_a_two_mode_network_is_called_two_mode(name):
    assert "Two-mode: 3 nodes of one kind and" in gn.read_network(CASES / name).summary()


def test_every_candidate_for_the_weight_is_listed(read):
    names = [f"evidence {letter}" for letter in "defghijklmnop"]
    with pytest.raises(ValueError, match=".*".join(names)):
        read(",".join(["from", "to", *names]) + ("\na,b" + ",0.5" * len(names)) * 3)


@pytest.mark.parametrize(
    "name", ["interaction_id", "contactKey", "Accession Number", "row_num", "Visit Date"]
)
def test_an_id_with_the_word_for_an_amount_in_its_name_is_no_weight(read, name):
    contents = f"from,to,{name}\na,b,101\nb,c,102\nc,a,104\n"
    if name.endswith(("id", "Key")):
        assert read(contents).weights.max() == 1
    else:
        with pytest.raises(ValueError, match="could be weights, or else ids"):
            read(contents)


@pytest.mark.parametrize("name", ["n_days", "total time", "number_of_calls", "contact count"])
def test_a_count_is_the_weight(read, name):
    assert read(f"from,to,{name}\na,b,101\nb,c,102\nc,a,104\n").weights.max() == 104


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ("0,1,2\nA Li,B Wu,3\nB Wu,C Ma,2\n", {"A Li-B Wu": 3, "B Wu-C Ma": 2}),
        ("\t0\t1\t2\n0\ta\tb\t3\n1\tb\tc\t2\n", {"a-b": 3, "b-c": 2}),
        ("\t1\t2\t3\n1\t0\t.5\t0\n2\t.5\t0\t1\n3\t0\t1\t0\n", {"1-2": 0.5, "2-3": 1}),
    ],
)
def test_numbered_headings_are_no_counts(read, pairs, contents, expected):
    assert pairs(read(contents)) == expected


def test_a_sheet_loses_only_its_line_of_counts(tmp_path, pairs):
    rows = pd.DataFrame([[3, 3], [1, 2], [2, 3], [1, 3]])
    rows.to_excel(path := tmp_path / "a.xlsx", header=False, index=False)
    with pytest.raises(ValueError, match="leave it out with header=True"):
        gn.read_network(path)
    assert pairs(gn.read_network(path, header=True)) == {"1-2": 1, "2-3": 1, "1-3": 1}


def test_a_chosen_file_of_a_zip_is_read_as_it_would_be_alone(tmp_path, pairs):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("counted.csv", "3,3\n1,2\n2,3\n1,3\n")
        archive.writestr("neighbours", "#a.py\n# GMT Mon Jan 1\n#\n1 2 3\n2 3\n3\n")
    for options in {"part": "counted.csv", "header": True}, {"part": "neighbours"}:
        assert pairs(gn.read_network(path, **options)) == {"1-2": 1, "2-3": 1, "1-3": 1}


def test_a_workspace_of_r_with_unread_types_is_not_called_damaged():
    with pytest.raises(ValueError, match=r"cannot be read.*saveRDS"):
        gn.read_network(CASES.with_name("saved_by_r") / "bytes.RData")
