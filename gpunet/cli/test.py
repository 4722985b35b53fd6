"""``gpunet test FILE...``: the verdict on communities."""

import argparse
import glob
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from gpunet._core.arguments import check_probability
from gpunet._core.outputs import Picture, Table, check_outputs
from gpunet._core.seeds import as_seed
from gpunet._core.text import table
from gpunet.cli import Report, worded
from gpunet.cli.attribute import add_attribute_arguments, chosen_attribute
from gpunet.cli.distances import add_distance_arguments, as_closeness
from gpunet.cli.raw import add_raw_arguments, read_or_make
from gpunet.cli.reading import add_reading_arguments
from gpunet.cli.shared import add_run_arguments, count
from gpunet.inference.attribute import AttributeResult, attribute_test
from gpunet.inference.community import community_test
from gpunet.inference.community_result import CommunityResult
from gpunet.inference.report import advice
from gpunet.inference.verdict import Finding
from gpunet.readers.network import Network

_HEADINGS = (
    "file",
    "nodes",
    "edges",
    "p any",
    "p beyond strength",
    "p patterns",
    "effect size",
    "T1",
    "T2",
    "T",
    "groups",
    "communities",
)
_ANSWERS = {Finding.COMMUNITIES: "yes", Finding.CONTINUUM: "a continuum"}
_SPLIT = Table("split", "node,group,score")
_PLOT = Picture("plot of a verdict", 130, ["Weights, in the order of the split"], [(1300, 572)])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="an edge list, a matrix or a graph file; several give one table",
    )
    parser.epilog = (
        "example:\n  gpunet test birds.csv --seed 0 --plot verdict.png --split groups.csv"
    )
    parser.add_argument(
        "--resamples",
        type=count,
        metavar="N",
        help="draws of each null (default: 999 shuffles and 199 others; fewer above 600 nodes)",
    )
    parser.add_argument("--alpha", type=float, default=0.05, help="the level (default: 0.05)")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE.png", help="draw the result; or .pdf, .svg"
    )
    parser.add_argument(
        "--split", type=Path, metavar="FILE.csv", help="write each node's side of the best split"
    )
    add_run_arguments(parser)
    add_attribute_arguments(
        parser, "also test whether nodes that are alike in it have heavier ties"
    )
    add_distance_arguments(parser)
    add_raw_arguments(parser)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> Report:
    args.files = [path for pattern in args.files for path in _expanded(pattern)]
    check_probability("--alpha", args.alpha)
    if len(args.files) > 1 and (args.plot or args.split):
        raise ValueError("--plot and --split describe one network: give one file")
    check_outputs([(_PLOT, args.plot), (_SPLIT, args.split)], [*args.files, args.nodes])
    args.seed = as_seed(args.seed)
    if len(args.files) > 1:
        return _many(args)
    network, result, mixing = _test(args.files[0], args)
    if args.split:
        split = result.split
        _SPLIT.write(args.split, zip(network.nodes, split.groups, split.scores, strict=True))
    if args.plot:
        _PLOT.write(args.plot, result.plot())
    groups = dict(zip(network.nodes, result.split.groups.tolist(), strict=True))
    data = _facts(args.files[0], network, result, mixing) | {"groups": groups}
    data["communities"]["groups"] = result.communities.membership
    wrote = "".join(f"\nWrote {path}" for path in (args.plot, args.split) if path)
    found = f"{result}\n\n{mixing}" if mixing else result
    return Report(data, f"{args.files[0]}: {network.summary()}\n\n{found}{wrote}")


def _expanded(pattern: str) -> list[str]:
    """The files that a name such as ``*.csv`` stands for, which Windows leaves to the program."""
    found = [] if Path(pattern).exists() else sorted(glob.glob(pattern))  # noqa: PTH207
    return found or [pattern]


def _test(
    path: str, args: argparse.Namespace
) -> tuple[Network, CommunityResult, AttributeResult | None]:
    network = read_or_make(path, args)
    options = {"n_resamples": args.resamples, "alpha": args.alpha, "backend": args.backend}
    try:
        network = as_closeness(network, args)
        mixing, draws = None, args.resamples or 999
        if attribute := chosen_attribute(network, args):
            mixing = attribute_test(network, attribute, n_resamples=draws, rng=args.seed)
        result = community_test(network, rng=args.seed, **options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return network, replace(result, could_be_distances=False) if args.distances else result, mixing


def _facts(
    path: str, network: Network, result: CommunityResult, mixing: AttributeResult | None
) -> dict[str, Any]:
    facts = {"file": path, **network.facts(), **result.facts()}
    return facts | {"attribute": mixing.facts()} if mixing else facts


def _many(args: argparse.Namespace) -> Report:
    """One row a file. A file that fails is reported, and does not stop the others."""
    rows: list[tuple[str, ...]] = [
        _HEADINGS + ("assortativity", "p attribute") * bool(args.attribute)
    ]
    data, read_as, notes = [], [], []
    advised: dict[str, list[str]] = {}
    for path in tqdm(args.files, unit=" files", delay=1, leave=False, disable=None):
        try:
            network, result, mixing = _test(path, args)
        except (ValueError, OSError, MemoryError) as error:
            message = worded(error, path)
            data.append({"file": path, "error": message})
            rows.append((path, "failed: see below"))
            notes.append(message)
            continue
        data.append(_facts(path, network, result, mixing))
        more = (f"{mixing.statistic:.3f}", f"{mixing.pvalue:.3g}") if mixing else ()
        rows.append((path, *_cells(network, result), *more))
        read_as.append(f"{path}: {network.summary()}")
        if reason := result.degree_corrected.declined:
            notes.append(f"{path}: not tested beyond strength, because {reason}")
        for next_step in filter(None, (advice(result), mixing.advice if mixing else "")):
            advised.setdefault(next_step, []).append(path)
    notes += [f"{', '.join(paths)}: {next_step}" for next_step, paths in advised.items()]
    notes.append(
        f"Level {args.alpha:g} for each file, not adjusted for their number. Seed {args.seed}."
    )
    parts = "\n".join(read_as), table(rows), "\n".join(notes)
    return Report(data, "\n\n".join(filter(None, parts)), 2 * any("error" in row for row in data))


def _cells(network: Network, result: CommunityResult) -> list[str]:
    second, third = result.degree_corrected, result.dependence_corrected
    figures = (
        result.pvalue,
        second.pvalue,
        third.pvalue,
        third.effect_size if result.null else second.effect_size,
    )
    return [
        f"{len(network.nodes):,}",
        f"{network.edges:,}",
        *("" if figure is None else f"{figure:.3g}" for figure in figures),
        *("" if value is None else f"{value:.3f}" for value in result.statistics.values()),
        str(result.communities.k),
        _ANSWERS.get(result.finding, "not shown"),
    ]
