"""The options of every command that reads a network."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from gpunet._core.text import printable
from gpunet.readers.messages import CHOICES, command_line

T = TypeVar("T")


def _character(name: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(name, name)


_OPTIONS: dict[str, dict[str, Any]] = {
    "columns": {
        "nargs": 2,
        "metavar": ("FROM", "TO"),
        "help": "the two columns of nodes, by name or by number from 1",
    },
    "weight": {"metavar": "NAME", "help": "the column or attribute of weights, or 'none'"},
    "nodes": {
        "metavar": "FILE",
        "help": "a table of nodes, to add their attributes and those that have no edge",
    },
    "symmetrize": {"help": "how to combine the two directions of a pair"},
    "duplicates": {"help": "how to merge the rows of a pair that is repeated"},
    "missing": {
        "type": float,
        "metavar": "VALUE",
        "help": "the value of missing weights: 0 for no edge, nan for a pair that was not observed",
    },
    "layout": {"help": "whether the table is an edge list or a matrix"},
    "header": {"action": argparse.BooleanOptionalAction, "help": "whether row 1 is a header"},
    "footer": {"type": int, "metavar": "ROWS", "help": "how many last rows to leave out"},
    "delimiter": {
        "type": _character,
        "metavar": "CHARACTER",
        "help": "what is between cells: a character, 'tab' or 'space'",
    },
    "decimal": {"help": "the decimal mark"},
    "part": {"metavar": "NAME", "help": "the sheet or variable that holds the network"},
}


def add_reading_arguments(parser: argparse.ArgumentParser, *, directed: bool = False) -> None:
    """Add the options that settle how a file is read, which the advice in errors then names."""
    parser.set_defaults(wording=command_line)
    group = parser.add_argument_group(
        "reading the network", "Most files need none of these. One that does says which."
    )
    for name, settings in _OPTIONS.items():
        choices: dict[str, Any] = {"choices": CHOICES[name]} if name in CHOICES else {}
        group.add_argument(f"--{name}", **settings, **choices)
    if directed:
        group.add_argument("--directed", action="store_true", help="keep the direction of edges")


def read_with(reader: Callable[..., T], path: str, args: argparse.Namespace, **more: Any) -> T:
    """Call a `reader` that takes `read_network`'s options, with those of the command."""
    if "://" in str(path) and not Path(path).exists():
        raise ValueError(f"{printable(path)} is an address: download the file, and give its path")
    if Path(path).is_dir():
        example = printable(str(Path(path, "*.csv")))
        raise ValueError(f"{printable(path)} is a folder: name the files in it, as in {example}")
    if args.nodes and args.nodes.isdecimal() and not Path(args.nodes).exists():
        raise ValueError("--nodes takes a file that names the nodes, one on each line, not a count")
    return reader(path, **given_options(args, _OPTIONS), **more)


def given_options(args: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """The values of those of these options that were given."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}
