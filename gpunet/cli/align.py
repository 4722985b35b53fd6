"""``gpunet align A B``: how well two network files agree."""

import argparse
from pathlib import Path
from typing import get_args

from gpunet.alignment import alignment_strength
from gpunet.alignment.options import Method
from gpunet.cli import Report
from gpunet.cli.comparing import add_pair_arguments, comparison_report, read_all, read_mask
from gpunet.cli.reading import add_reading_arguments
from gpunet.cli.shared import add_run_arguments, count

_EXAMPLES = """\
examples:
  gpunet align spring.csv autumn.csv
  gpunet align spring.csv autumn.csv --threshold 0.1 --nodes birds.txt
  gpunet align a.graphml b.graphml --match --json"""
_ONLY_EDGES = "The weights serve only to tell which pairs are edges."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("first", metavar="A", help="a network file")
    parser.add_argument("second", metavar="B", help="another, with the same names for its nodes")
    parser.add_argument(
        "--method",
        choices=get_args(Method),
        help="correlate the weights or their ranks, or compare only which pairs are edges "
        "(default: pearson if there are weights and no threshold or matcher, else edges)",
    )
    parser.add_argument(
        "--threshold",
        type=float,
        action="append",
        metavar="WEIGHT",
        help="compare the edges whose weights are above it; give it twice for A and B",
    )
    add_pair_arguments(parser)
    parser.add_argument(
        "--match",
        action="store_true",
        help="ignore the names, and match the nodes by SciPy's FAQ; --json lists the matches",
    )
    parser.add_argument(
        "--seeds",
        metavar="FILE",
        help="match all but these nodes: on each line a name, or a name in A and its name in B",
    )
    parser.add_argument(
        "--confidence",
        type=float,
        default=0.95,
        metavar="LEVEL",
        help="of the interval (default: 0.95)",
    )
    parser.add_argument(
        "--resamples",
        type=count,
        metavar="COUNT",
        help="draws from the null (default: 999; 99 with --match; fewer or a bound if large)",
    )
    add_run_arguments(parser)
    add_reading_arguments(parser, directed=True)


def run(args: argparse.Namespace) -> Report:
    if args.seeds and args.seeds.isdecimal() and not Path(args.seeds).exists():
        raise ValueError(
            "--seeds takes a file of nodes whose partners are known: did you mean --seed?"
        )
    networks = read_all(paths := [args.first, args.second], args)
    result = alignment_strength(
        *networks,
        method=args.method,
        threshold=args.threshold,
        mask=read_mask(args),
        unshared=args.unshared,
        numbered_from=args.numbered_from,
        bipartite=args.bipartite,
        matcher="faq" if args.match else None,
        seeds=args.seeds,
        confidence=args.confidence,
        n_resamples=args.resamples,
        rng=args.seed,
        backend=args.backend,
    )
    notes = [_ONLY_EDGES] if result.weighted and result.correlation is None else []
    return comparison_report(paths, networks, result, *notes)
