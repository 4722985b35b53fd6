"""Tables of numbers that are not networks, and columns of text."""

import csv
import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import io, sparse

from gpunet.readers import read_columns, read_rectangle
from gpunet.readers.sizes import LIMITS

SEEN = np.array([[1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 0, 0], [0, 1, 1, 1], [1, 0, 0, 1]])
FLOCKS, BIRDS = [f"flock {n}" for n in range(5)], ["ann", "bo", "cy", "di"]
FRAME = pd.DataFrame(SEEN, FLOCKS, BIRDS)
DEFAULTS = ["V1", "V2", "V3", "V4"]
RINGS = ["7609", "7311", "7750", "7002"]

SAVED = {
    "both.csv": (FRAME.to_csv, FLOCKS, BIRDS),
    "corner.csv": (FRAME.rename_axis("flock").to_csv, FLOCKS, BIRDS),
    "r.txt": (lambda p: FRAME.to_csv(p, sep=" ", index_label=False), FLOCKS, BIRDS),
    "blanks.xlsx": (FRAME.replace(0, np.nan).to_excel, FLOCKS, BIRDS),
    "frame.parquet": (FRAME.to_parquet, FLOCKS, BIRDS),
    "header.csv.gz": (lambda p: FRAME.to_csv(p, index=False), None, BIRDS),
    "rows.csv": (lambda p: FRAME.to_csv(p, header=False), FLOCKS, None),
    "rings.csv": (lambda p: FRAME.set_axis(RINGS, axis=1).to_csv(p, index=False), None, RINGS),
    "numbered.csv": (FRAME.reset_index(drop=True).rename_axis("no").to_csv, list("01234"), BIRDS),
    "defaults.csv": (lambda p: pd.DataFrame(SEEN).to_csv(p, index=False), None, None),
    "r-defaults.csv": (FRAME.set_axis(DEFAULTS, axis=1).to_csv, FLOCKS, DEFAULTS),
    "bare.txt": (lambda p: np.savetxt(p, SEEN), None, None),
    "bare.npy": (lambda p: np.save(p, SEEN), None, None),
    "bare.mat": (lambda p: io.savemat(p, {"seen": SEEN}), None, None),
    "sparse.npz": (lambda p: sparse.save_npz(p, sparse.coo_array(SEEN)), None, None),
}


@pytest.mark.parametrize("name", SAVED)
def test_files(tmp_path, name):
    save, rows, columns = SAVED[name]
    save(tmp_path / name)
    table = read_rectangle(tmp_path / name)
    np.testing.assert_array_equal(sparse.coo_array(table.values).toarray(), SEEN)
    assert (table.rows, table.columns) == (rows, columns)


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, np.ndarray.tolist, sparse.csc_array])
def test_objects_without_names(convert):
    table = read_rectangle(convert(SEEN))
    np.testing.assert_array_equal(sparse.coo_array(table.values).toarray(), SEEN)
    assert (table.rows, table.columns) == (None, None)


def test_columns_of_words_are_kept_apart():
    table = read_rectangle(FRAME.assign(site=list("xxyyz")))
    assert (table.rows, table.columns, table.texts) == (FLOCKS, BIRDS, {"site": list("xxyyz")})


def test_blanks_among_weights_are_asked_about(tmp_path):
    (path := tmp_path / "a.csv").write_text(",x,y,z\nann,2,0,5\nbo,1,4,\n")
    with pytest.raises(ValueError, match=r"1 blank cell, as for row 2 of column 4.*missing"):
        read_rectangle(path)
    assert read_rectangle(path, missing=0).values.tolist() == [[2, 0, 5], [1, 4, 0]]
    path.write_text(",x,y,z\nann,1,,1\nbo,1,1,\n")
    assert read_rectangle(path).values.tolist() == [[1, 0, 1], [1, 1, 0]]


def test_times_name_the_rows_and_gaps_stay_gaps(tmp_path):
    (tmp_path / "a.csv").write_text("time (s);x;y\n0,5;1,5;\n1;NA;2\n")
    table = read_rectangle(tmp_path / "a.csv", missing=math.nan)
    np.testing.assert_array_equal(table.values, [[1.5, np.nan], [np.nan, 2]])
    assert (table.rows, table.columns) == (["0,5", "1"], ["x", "y"])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("12,40,31\n0,0,5\n2,2,0\n", "header=True or header=False"),
        ("a,b\n1,2\n3,x\n4,5\n", "'x' in row 2 of column 2"),
        ("a,b,c\n1,2,3\n4,5", "row 2 is shorter"),
        (",a,Total\nx,1,1\ny,2,2\n", "totals"),
    ],
)
def test_faults_are_named(tmp_path, contents, message):
    (tmp_path / "a.csv").write_text(contents)
    with pytest.raises(ValueError, match=message):
        read_rectangle(tmp_path / "a.csv")


def test_the_limits_hold(tmp_path, monkeypatch):
    np.save(tmp_path / "a.npy", SEEN)
    monkeypatch.setitem(LIMITS, "stored numbers", 19)
    for source in SEEN, tmp_path / "a.npy":
        with pytest.raises(ValueError, match="past the limit"):
            read_rectangle(source)


def test_real_sightings_and_series(data):
    wytham = read_rectangle(data / "raw/wytham_group_by_individual.csv")
    expected = np.loadtxt(data / "raw/wytham_group_by_individual.csv", delimiter=",")
    np.testing.assert_array_equal(wytham.values, expected)
    stored = read_rectangle(data / "raw/wytham_group_by_individual.RData")
    np.testing.assert_array_equal(stored.values, expected)
    for name, index in ("GCSPflocks2.csv", 0), ("fmri_timeseries.csv", None):
        table = read_rectangle(data / "raw" / name)
        frame = pd.read_csv(data / "raw" / name, index_col=index)
        np.testing.assert_allclose(table.values, frame, rtol=1e-14)
        assert table.columns == list(frame.columns)
        assert table.rows == (None if index is None else list(map(str, frame.index)))


def test_a_long_list(tmp_path):
    columns = {"bird": ["007", "NA", "7"], "flock": ["1", "1", "2"], "day": ["Mon", "", "Tue"]}
    frame = pd.DataFrame(columns).astype({"flock": float})
    frame.to_csv(tmp_path / "a.csv", index=False, sep=";", quoting=csv.QUOTE_ALL)
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=1)
    for source in frame, pa.table(frame), tmp_path / "a.csv", tmp_path / "a.xlsx":
        assert read_columns(source) == columns
    assert read_columns([("ann", 1), ("bo", 1)]) == {"1": ["ann", "bo"], "2": ["1", "1"]}
