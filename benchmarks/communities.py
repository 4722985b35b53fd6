"""The accuracy of `find_communities`, as the tables of docs/communities.md.

python benchmarks/communities.py recovery [--leiden PYTHON] [--graph-tool PYTHON]
python benchmarks/communities.py {planted,gradients,noise,limit} [--draws N]

Labelled networks are read from the folder `labelled` in GPUNET_TEST_DATA, as pairs of files:
NAME.groups.csv (node, group) and NAME.edges.csv.gz (source, target, weight).
"""

import argparse
import itertools
import os
from pathlib import Path

import communities_peers as peers
import communities_worlds as known
import numpy as np
import pandas as pd
from scipy import optimize, sparse, stats

import gpunet as gn
from gpunet.communities.levels import Levels
from gpunet.communities.moves import refine
from gpunet.communities.operators import Dense
from gpunet.communities.residuals import Residuals
from gpunet.laws.families import PAPER_MOMENTS


def ari(first, second):
    """The adjusted Rand index, which is 1 if both have one group."""
    table = stats.contingency.crosstab(first, second).count
    both, rows, columns, every = (
        np.sum(x * (x - 1.0)) for x in (table, table.sum(1), table.sum(0), table.sum())
    )
    chance = rows * columns / every
    return 1.0 if table.size == 1 else (both - chance) / ((rows + columns) / 2 - chance)


def labelled():
    for path in sorted(Path(os.environ["GPUNET_TEST_DATA"], "labelled").glob("*.groups.csv")):
        name, labels = path.name.partition(".")[0], pd.factorize(pd.read_csv(path).group)[0]
        edges, n = pd.read_csv(path.with_name(f"{name}.edges.csv.gz")), len(labels)
        a = sparse.coo_array((edges.weight * 1.0, (edges.source, edges.target)), (n, n))
        yield name, a + a.T, labels


def drawn(worlds, count):
    for name, seed in itertools.product(worlds, range(count)):
        yield name, *worlds[name](np.random.default_rng([7, seed]))


def show(title, table):
    print(f"\n## {title}\n\n{table.round(3).to_string()}", flush=True)


def recovery(args):
    """The adjusted Rand index, beside each peer that was named."""
    methods = {
        peers.leiden: args.leiden,
        peers.leiden_on_ranks: args.leiden,
        peers.graph_tool: args.graph_tool,
        peers.graph_tool_assortative: args.graph_tool,
    }
    for title, cases in (
        ("Labelled", labelled()),
        ("Planted", drawn(known.PLANTED, 2)),
        ("Planted, held out", drawn(known.HELD_OUT_PLANTED, 2)),
    ):
        names, networks, truths = zip(*cases, strict=True)
        counts = [truth.max() + 1 for truth in truths]
        found = {
            "gpunet": [gn.find_communities(a).labels for a in networks],
            "k given": [one.labels for one in map(gn.find_communities, networks, counts)],
        }
        for method, python in methods.items():
            if python:
                found[method.__name__] = [z for z, _ in peers.peer(python, method, networks)]
        table = pd.DataFrame({m: map(ari, found[m], truths) for m in found}, names)
        table = table.assign(true_k=counts, k=[z.max() + 1 for z in found["gpunet"]])
        table = table.groupby(level=0, sort=False).mean()
        show(title, pd.concat([table, table.mean().to_frame("mean").T]))


def planted(args):
    """How often k, `graded` and the probabilities are right."""
    for title, makers in ("Planted", known.PLANTED), ("Held out", known.HELD_OUT_PLANTED):
        rows = [_judged(name, a, truth) for name, a, truth in drawn(makers, args.draws)]
        table = pd.DataFrame(rows).groupby("name", sort=False).mean()
        table.loc["mean"] = table.mean()
        table[["claimed", "right"]] = table[["claimed", "right"]].div(table.doubtful, axis=0)
        show(title, table)


def gradients(args):
    """How often a continuum is called graded, and how often distinct groups are."""
    for title, makers in (
        ("Gradients", known.GRADIENTS),
        ("Gradients, held out", known.HELD_OUT_GRADIENTS),
        ("Loose groups", known.LOOSE_GROUPS),
        ("Loose groups, held out", known.HELD_OUT_LOOSE_GROUPS),
    ):
        show(title, _shares(makers, args.draws, lambda found: found.graded))


def noise(args):
    """How often k is 1 on the verdict's worlds, with no groups."""
    import worlds

    held_out = worlds.MORE | worlds.HELD_OUT_INDEPENDENT | worlds.HELD_OUT_DEPENDENT
    for title, makers in ("k = 1", worlds.INDEPENDENT | worlds.DEPENDENT), ("Held out", held_out):
        show(title, _shares(makers, args.draws, lambda found: found.k == 1, 0))


def _shares(makers, draws, is_right, *gain):
    rng, table = np.random.default_rng(7), pd.DataFrame(columns=[30, 80, 200], dtype=float)
    for name, n in itertools.product(makers, table.columns):
        networks = (makers[name](rng, n, *gain) for _ in range(draws))
        table.loc[name, n] = np.mean([is_right(gn.find_communities(a)) for a in networks])
    table.loc["mean"] = table.mean()
    return table


def _judged(name, a, truth):
    found = gn.find_communities(a)
    chances, right_k = found.probabilities.max(axis=1), found.k == truth.max() + 1
    doubtful, table = (
        (chances > 0.8) & (chances < 0.95),
        np.zeros((found.k, max(found.k, truth.max() + 1))),
    )
    np.add.at(table, (found.labels, truth), 1)
    right = optimize.linear_sum_assignment(-table)[1][found.labels] == truth
    return {
        "name": name,
        "ARI": ari(found.labels, truth),
        "right k": right_k,
        "graded": found.graded,
        "doubtful": doubtful.sum(),
        "claimed": chances[doubtful].sum(),
        "right": right[doubtful].sum(),
    }


def limit(args):
    """The paper's models near the detection limit, beside the same search told their laws."""
    rows = []
    for signal, family, moment in itertools.product((2, 4), PAPER_MOMENTS, (1, 2)):
        model = _model_with(signal, family, moment)
        sample = model.sample(args.draws, rng=7)
        for a, truth in zip(sample.weights, sample.labels, strict=True):
            told = _told_the_laws(a, model)
            chosen, halves = told.chosen(), refine(told.of_size(2), exactly=True, keep=True)
            rows.append(
                {
                    "signal": signal,
                    "family": family,
                    "moment": moment,
                    "gpunet": ari(gn.find_communities(a).labels, truth),
                    "told": ari(halves.labels, truth) if chosen else 0,
                    "gpunet, k given": ari(gn.find_communities(a, 2).labels, truth),
                    "told, k given": ari(halves.labels, truth),
                }
            )
    table = pd.DataFrame(rows)
    show("By model", table.groupby(["signal", "family", "moment"]).mean())
    show("Mean", table.drop(columns=["family", "moment"]).groupby("signal").mean())


def _model_with(signal, family, moment):
    def model(size):
        epsilon = (size, 0) if moment == 1 else (0, size)
        return gn.WSBM.from_moments(400, family, moments=PAPER_MOMENTS[family], epsilon=epsilon)

    largest = {"normal": (0.3, 0.6), "gamma": (0.9, 10), "exponential-mixture": (0.58, 9.9)}
    bounds = 0.01, largest[family][moment - 1]
    return model(
        optimize.brentq(lambda e: gn.limits.signal_to_noise(model(e)) - signal, *bounds, rtol=1e-3)
    )


def _density(law, x):
    if hasattr(law, "pdf"):
        return law.pdf(x)
    scales = [part.isf(np.exp(-1)) for part in law.parts]  # an even mixture of exponential laws
    return np.mean([stats.expon.pdf(x, scale=scale) for scale in scales], axis=0)


def _told_the_laws(a, model):
    """The search on the exact best score, with no bins and no node strengths to fit."""
    within, between = (_density(law, a + 1e-12) for law in (model.within, model.between))
    pairs, backend = 1 - np.eye(len(a), dtype=np.float32), gn.get_backend("numpy")
    score = (pairs * (within - between) / (within + between)).astype(np.float32)
    residuals = Residuals(Dense(backend, score / score.std()), Dense(backend, pairs), 0.02, len(a))
    return Levels(residuals, None, lambda step: None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("recovery", "planted", "gradients", "noise", "limit"))
    parser.add_argument("--leiden", metavar="PYTHON", help="a Python that has igraph and SciPy")
    parser.add_argument("--graph-tool", metavar="PYTHON", help="a Python that has graph-tool")
    parser.add_argument("--draws", type=int, default=20, help="networks from each world")
    args = parser.parse_args()
    globals()[args.table](args)


if __name__ == "__main__":
    main()
