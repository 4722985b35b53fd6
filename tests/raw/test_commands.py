"""Raw data on the command line."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from gpunet.cli import main

COMMANDS = ["test", "communities"]
SIDES = np.arange(24) % 2
NAMES = [f"{chr(65 + at)}x" for at in range(24)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, rng, sites = (
        tmp_path_factory.mktemp("raw"),
        np.random.default_rng(0),
        np.arange(150) % 2,
    )
    seen = rng.random((150, 24)) < np.where(sites[:, None] == SIDES, 0.4, 0.05)
    pd.DataFrame(seen * 1, columns=NAMES).assign(site=sites).to_csv(
        folder / "wide.csv", index=False
    )
    rows = [(sites[g], g // 2, NAMES[i]) for g, i in np.argwhere(seen)]
    pd.DataFrame(rows, columns=["site", "flock", "bird"]).to_csv(folder / "long.csv", index=False)
    x = rng.normal(size=(100, 24)) + rng.normal(size=(100, 2))[:, SIDES]
    pd.DataFrame(x, columns=NAMES).to_csv(folder / "series.csv")
    return folder


def report(capsys, *words):
    assert main([*map(str, words), "--seed", "0", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("name", "options", "weight"),
    [
        ("wide.csv", "--sightings --index hwi", "half-weight"),
        ("long.csv", "--sightings --gathering site flock", "simple-ratio"),
        ("series.csv", "--series --method spearman", "Spearman"),
    ],
)
def test_groups_are_found(files, capsys, command, name, options, weight):
    found = report(capsys, command, files / name, *options.split())
    assert found["weight"].startswith(weight)
    assert len(set(zip(SIDES, map(found["groups"].get, NAMES), strict=True))) == 2
    assert len(set(found["groups"].values())) == 2


def test_the_verdict_uses_the_raw_null_and_its_strata(files, capsys):
    assert report(capsys, "test", files / "series.csv", "--series")["has_communities"]
    words = "test", files / "wide.csv", "--sightings"
    assert report(capsys, *words)["has_communities"]
    by_site = report(capsys, *words, "--strata", "site")
    assert by_site["null"].endswith("within 2 strata")
    assert not by_site["has_communities"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--series --distances", "leave out --distances"),
        ("--index hwi", "--index is for use with --sightings"),
        ("--series --strata site", "--strata is for use with --sightings"),
        ("--rows times", "--rows is for use with --sightings or --series"),
        ("--sightings --rows times", "choose from gatherings"),
        ("--sightings --symmetrize sum", "--symmetrize sum is for networks"),
    ],
)
def test_misplaced_options_are_refused(files, capsys, options, message):
    assert main(["communities", str(files / "wide.csv"), *options.split()]) == 2
    assert message in capsys.readouterr().err


def test_advice_on_a_list_works(files, capsys):
    words = ["communities", str(files / "long.csv"), "--sightings"]
    assert main(words) == 2
    advice = re.search(r"as in (--[^.]*)\.", capsys.readouterr().err)[1]
    assert report(capsys, *words, *shlex.split(advice))["nodes"] == 24


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("name", "option", "nodes"),
    [
        ("file-cases/group-by-individual-numbered.csv", "--sightings", 6),
        ("raw/GCSPflocks2.csv", "--sightings", 43),
        ("raw/wytham_group_by_individual.csv", "--sightings", 151),
        ("raw/fmri_timeseries.csv", "--series", 31),
    ],
)
def test_the_readers_advice_works(data, capsys, command, name, option, nodes):
    assert main([command, str(data / name)]) == 2
    assert option in capsys.readouterr().err
    found = report(capsys, command, data / name, option)
    assert found["nodes"] == nodes
    if command == "test":
        assert (found["communities"]["k"] > 1) == name.startswith("raw")
        assert found["has_communities"] == name.startswith("raw")
