"""``gpunet communities FILE``: how many groups there are, and who is in each."""

import argparse
import textwrap
from pathlib import Path

from gpunet._core.outputs import Picture, Table, check_outputs
from gpunet._core.text import table
from gpunet.cli import Report
from gpunet.cli.attribute import add_attribute_arguments, chosen_attribute
from gpunet.cli.distances import add_distance_arguments, as_closeness
from gpunet.cli.raw import add_raw_arguments, read_or_make
from gpunet.cli.reading import add_reading_arguments
from gpunet.cli.shared import add_backend_argument
from gpunet.communities.finding import find_communities
from gpunet.communities.makeup import makeup, makeup_table
from gpunet.communities.result import Communities

_NAME, _HEADINGS = "table of groups", "node,group,probability"
_PLOT = Picture("plot of communities", 200)
_MOST_LISTED, _MOST_NAMES = 20, 60  # groups in the report, and characters of names for each

_STRATA = (
    "The strata play no part in finding groups, which may be no more than the strata.\n"
    "gpunet test, with the same options, says whether there is more."
)


class _Groups(Table):
    """An earlier table may have had any number of groups."""

    def recognises(self, path: Path) -> bool:
        return Table(_NAME, f"{_HEADINGS},p0*").recognises(path)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an edge list, a matrix or a graph file")
    parser.epilog = "example:\n  gpunet communities school.csv --out groups.csv --plot groups.pdf"
    parser.add_argument("-k", "--k", type=int, help="the number of groups (default: choose it)")
    parser.add_argument(
        "--out", type=Path, metavar="FILE.csv", help="write each node's group and probabilities"
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE.png", help="draw the groups; or .pdf, .svg"
    )
    parser.add_argument("--seed", type=int, help="changes nothing, since nothing is drawn")
    add_backend_argument(parser)
    add_attribute_arguments(parser, "table the groups against it, and colour the plot by it")
    add_distance_arguments(parser)
    add_raw_arguments(parser)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> Report:
    check_outputs(
        [(_Groups(_NAME, _HEADINGS), args.out), (_PLOT, args.plot)], [args.file, args.nodes]
    )
    network = as_closeness(read_or_make(args.file, args), args)
    attribute = chosen_attribute(network, args)
    found: Communities = find_communities(network, args.k, backend=args.backend)
    if args.out:
        _write_groups(args.out, found)
    if args.plot:
        _PLOT.write(args.plot, found.plot(attribute))
    sure = dict(zip(found.nodes, found.probabilities.max(axis=1).tolist(), strict=True))
    data = {"file": args.file, **network.facts(), **found.facts()}
    parts = [f"{args.file}: {network.summary()}", str(found), _members(found)]
    if args.strata:
        parts.append(_STRATA)
    if attribute:
        data["attribute"] = {"name": attribute.name, "groups": makeup(found.labels, attribute)}
        parts.append(makeup_table(found.labels, attribute))
    parts.append("\n".join(f"Wrote {path}" for path in (args.out, args.plot) if path))
    return Report(
        data | {"groups": found.membership, "probability": sure}, "\n\n".join(filter(None, parts))
    )


def _write_groups(path: Path, found: Communities) -> None:
    """Each node's group and its probability, and then its probability for every group."""
    chances = found.probabilities.round(4).tolist()
    rows = zip(found.nodes, found.labels.tolist(), chances, strict=True)
    headings = ",".join([_HEADINGS, *(f"p{group}" for group in range(found.k))])
    _Groups(_NAME, headings).write(path, ((node, g, p[g], *p) for node, g, p in rows))


def _members(found: Communities) -> str:
    """A row for each of the largest groups, with its surest members."""
    if found.k == 1:
        return ""
    rows = [("group", "nodes", "mean within", "members, surest first")]
    surest = (-found.probabilities.max(axis=1).round(3)).argsort(kind="stable")
    for group, size in enumerate(found.sizes[:_MOST_LISTED]):
        members = surest[found.labels[surest] == group][:_MOST_NAMES]
        names = textwrap.shorten(
            ", ".join(str(found.nodes[i]) for i in members), _MOST_NAMES, placeholder=" …"
        )
        rows.append((str(group), f"{size:,}", f"{found.block_means[group, group]:.3g}", names))
    return table(rows)
