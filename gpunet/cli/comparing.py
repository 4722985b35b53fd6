"""What the commands that compare network files share: their options, reading and report."""

import argparse
from collections.abc import Sequence
from typing import Any, get_args

from gpunet._core.text import printable
from gpunet.alignment.bipartite import TwoSides, read_two_sides
from gpunet.alignment.graphs import read_one_side
from gpunet.alignment.mantel_result import MantelResult
from gpunet.alignment.result import Alignment
from gpunet.alignment.unshared import Unshared
from gpunet.cli import Report
from gpunet.cli.reading import read_with
from gpunet.readers.network import Network


def add_pair_arguments(parser: argparse.ArgumentParser) -> None:
    """Add ``--mask``, ``--unshared``, ``--numbered-from`` and ``--bipartite``."""
    parser.add_argument("--mask", metavar="FILE", help="a network of the pairs to compare")
    parser.add_argument(
        "--unshared",
        choices=get_args(Unshared),
        default="auto",
        help="what the nodes in only one file were in the other (default: auto, right for either)",
    )
    parser.add_argument(
        "--numbered-from",
        type=int,
        metavar="0|1",
        help="match the rows of a matrix without labels to nodes that are numbered from this",
    )
    parser.add_argument(
        "--bipartite", action="store_true", help="the edges go from one kind of node to another"
    )


def read_all(paths: Sequence[str], args: argparse.Namespace) -> list[Network | TwoSides]:
    """The networks in these files."""
    if args.bipartite:
        return [read_with(read_two_sides, path, args) for path in paths]
    return [read_with(read_one_side, path, args, directed=args.directed) for path in paths]


def read_mask(args: argparse.Namespace) -> Any:
    """Return the mask, to which the options for the networks' columns and weights do not apply."""
    if args.mask and args.bipartite:
        return read_two_sides(args.mask, layout=args.layout)
    return args.mask


def comparison_report(
    paths: Sequence[str],
    networks: Sequence[Network | TwoSides],
    result: Alignment | MantelResult,
    *notes: str,
) -> Report:
    """What was read from each file, any `notes` on that, and then the result."""
    read_as = [f"{printable(p)}: {n.summary()}" for p, n in zip(paths, networks, strict=True)]
    data = result.facts() | {"networks": [network.facts() for network in networks]}
    return Report(data, "\n".join([*read_as, *notes, "", str(result), f"Seed: {result.seed}"]))
