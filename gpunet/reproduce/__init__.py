"""The figures, tables and experiments of both papers, computed afresh.

Each experiment is a function from `Settings` to an `Outcome`, and knows nothing of files.
"""

import csv
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from gpunet import __version__
from gpunet.reproduce import across_limit, birds, boundaries, comparisons, correlated
from gpunet.reproduce.experiment import Outcome, Settings

__all__ = ["EXPERIMENTS", "Settings", "reproduce"]

EXPERIMENTS: dict[str, Callable[[Settings], Outcome]] = {
    "table-1": birds.table_1,
    "figure-1": boundaries.figure_1,
    "figure-2": boundaries.figure_2,
    "figure-3": comparisons.figure_3,
    "figure-4": comparisons.figure_4,
    "figure-5": comparisons.figure_5,
    "figure-6": comparisons.figure_6,
    "oracle-means": across_limit.oracle_means,
    "across-the-limit": across_limit.power_across_the_limit,
    "section-4-8": correlated.section_4_8,
    "section-5-table": correlated.section_5_table,
    "section-5-draws": correlated.section_5_draws,
    "conjecture-13": correlated.conjecture_13,
}
_RECORD = "gpunet-reproduce.json"


def reproduce(folder: Path, settings: Settings, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Run the named experiments, write NAME.csv and NAME.png for each, and say what they found.

    The folder keeps a record of its files and their settings. Only files in it are replaced.
    """
    record = _record(folder)
    ours = {file for entry in record.values() for file in entry["files"]}
    for path in (folder / f"{name}.{kind}" for name in names for kind in ("csv", "png")):
        if path.exists() and path.name not in ours:
            raise ValueError(f"{path} is not from an earlier run: move it, or choose another --out")
    folder.mkdir(parents=True, exist_ok=True)

    with tqdm(names, unit=" experiments", delay=1, leave=False, disable=None) as progress:
        for name in progress:
            progress.set_description(name)
            start = time.perf_counter()
            outcome = EXPERIMENTS[name](settings)
            record[name] = {
                "finding": outcome.finding,
                "files": [f"{name}.csv"] + [f"{name}.png"] * (outcome.figure is not None),
                "replicates": settings.replicates,
                "seed": settings.seed,
                "backend": settings.backend.name,
                "version": __version__,
                "seconds": round(time.perf_counter() - start, 2),
            }
            (folder / _RECORD).write_text(json.dumps(record, indent=2), encoding="utf-8")
            _write(folder, name, outcome)
    return {name: record[name] for name in names}


def _record(folder: Path) -> dict[str, dict[str, Any]]:
    path = folder / _RECORD
    try:
        found = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        return {name: entry | {"files": list(entry["files"])} for name, entry in found.items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError(f"{path} is damaged: choose another --out") from None


def _write(folder: Path, name: str, outcome: Outcome) -> None:
    with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(outcome.rows[0]))
        writer.writeheader()
        writer.writerows(outcome.rows)
    if outcome.figure is not None:
        outcome.figure.savefig(folder / f"{name}.png", dpi=120)
