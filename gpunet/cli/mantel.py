"""``gpunet mantel A B``: the correlation of two network files' weights, given others."""

import argparse
from typing import get_args

from gpunet.alignment.mantel import Method, mantel_test
from gpunet.cli import Report
from gpunet.cli.comparing import add_pair_arguments, comparison_report, read_all, read_mask
from gpunet.cli.reading import add_reading_arguments
from gpunet.cli.shared import add_run_arguments, count
from gpunet.statistics.base import Alternative

_EXAMPLES = """\
examples:
  gpunet mantel grooming.csv kinship.csv --method spearman
  gpunet mantel grooming.csv kinship.csv --control distance.csv --control same-sex.csv"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("first", metavar="A", help="the network file to explain")
    parser.add_argument("second", metavar="B", help="another, with the same names for its nodes")
    parser.add_argument(
        "--control",
        action="append",
        default=[],
        metavar="FILE",
        help="a network to hold fixed; give it once for each",
    )
    parser.add_argument(
        "--method",
        choices=get_args(Method),
        default="pearson",
        help="correlate the weights (default) or their ranks",
    )
    parser.add_argument(
        "--alternative",
        choices=get_args(Alternative),
        default="two-sided",
        help="the correlations that reject (default: two-sided)",
    )
    parser.add_argument(
        "--resamples", type=count, default=999, metavar="COUNT", help="relabellings (default: 999)"
    )
    add_pair_arguments(parser)
    add_run_arguments(parser)
    add_reading_arguments(parser, directed=True)


def run(args: argparse.Namespace) -> Report:
    networks = read_all(paths := [args.first, args.second, *args.control], args)
    result = mantel_test(
        *networks[:2],
        method=args.method,
        controls=dict(zip(args.control, networks[2:], strict=True)),
        mask=read_mask(args),
        unshared=args.unshared,
        numbered_from=args.numbered_from,
        bipartite=args.bipartite,
        alternative=args.alternative,
        n_resamples=args.resamples,
        rng=args.seed,
        backend=args.backend,
    )
    return comparison_report(paths, networks, result)
