"""How often `community_test` finds communities at the 5% level, as Markdown tables.

    python benchmarks/calibration_verdict.py [--networks 100] [TABLE ...]

The tables are `tuned` and `held-out`, with false alarms and power in each world; `groups`, with
power in some hard cases; `huge`, for 100,000 nodes; and `labelled`, for the public networks in the
folder GPUNET_TEST_DATA. Cells are run side by side, one to a core.
"""

import argparse
import os
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import worlds
from joblib import Parallel, delayed, parallel_config

import gpunet as gn

WORLDS = {
    "tuned": [worlds.INDEPENDENT, worlds.DEPENDENT, worlds.MORE],
    "held-out": [
        worlds.HELD_OUT_INDEPENDENT,
        worlds.HELD_OUT_DEPENDENT,
        worlds.HELD_OUT_LIKENESSES,
    ],
}
CELLS = (30, 0, 2, 39), (80, 0, 2, 39), (200, 0, 1, 39), (80, 0.25, 2, 199)
"""The nodes, the gain, the networks in multiples of --networks, and the draws of each null."""


def shares(label, draw, networks, resamples):
    """The percentage of networks with communities, and with structure beyond node strength."""
    rng = np.random.default_rng(zlib.crc32(label.encode()))
    results = (
        gn.community_test(draw(rng), n_resamples=resamples, rng=rng) for _ in range(networks)
    )
    found = [(r.has_communities, r.degree_corrected.rejects(r.alpha)) for r in results]
    return 100 * np.mean(found, axis=0)


def print_rows(headings, rows):
    print("\n|", " | ".join(headings), "|\n" + "| --- " * len(headings) + "|")
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def world_rows(tables, networks):
    for table in tables:
        powers = []
        for name, world in table.items():
            found = Parallel()(
                delayed(shares)(
                    f"{name} {n} {gain}", partial(world, n=n, gain=gain), times * networks, draws
                )
                for n, gain, times, draws in CELLS
            )
            powers.append(found[3][0])
            yield name, *(f"{cell[0]:g}" for cell in found), f"{found[1][1]:g}"
        yield "*Mean*", "", "", "", f"*{np.mean(powers):.1f}*", ""


def group_rows(cases, networks, resamples):
    found = Parallel()(delayed(shares)(*case, networks, resamples) for case in cases.items())
    return [(name, f"{share:g}") for name, (share, _) in zip(cases, found, strict=True)]


def labelled_rows():
    for path in sorted(Path(os.environ["GPUNET_TEST_DATA"], "labelled").glob("*.edges.csv.gz")):
        result = gn.community_test(path, rng=0)
        second, third = result.degree_corrected, result.dependence_corrected
        figures = (f"{x:.3g}" for x in (second.pvalue, third.pvalue, second.effect_size))
        yield path.name.partition(".")[0], *figures, "yes" if result.has_communities else "no"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tables", nargs="*", default=["tuned", "held-out", "groups"])
    parser.add_argument("--networks", type=int, default=100)
    args = parser.parse_args()
    headings = "World", "n = 30", "n = 80", "n = 200", "Power", "Second test alone"
    huge = {"the same, n = 100,000": partial(worlds.sparse_groups, n=10**5)}
    tables = {
        **{
            name: (headings, partial(world_rows, part, args.networks))
            for name, part in WORLDS.items()
        },
        "groups": (("Groups", "Power"), partial(group_rows, worlds.WITH_GROUPS, args.networks, 39)),
        "huge": (("Groups", "Power"), partial(group_rows, huge, args.networks // 10 or 1, None)),
        "labelled": (
            ("Network", "p, strength", "p, groups", "Effect", "Communities"),
            labelled_rows,
        ),
    }
    if unknown := set(args.tables) - set(tables):
        parser.error(f"no table is called {unknown.pop()}: choose from {', '.join(tables)}")
    cores = gn.get_backend("numpy").workers
    os.environ |= {"GPUNET_THREADS": "1", "GPUNET_BACKEND": "numpy"}
    with parallel_config(n_jobs=cores):
        for headings, rows in map(tables.get, args.tables):
            print_rows(headings, rows())


if __name__ == "__main__":
    main()
