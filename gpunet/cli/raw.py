"""``--sightings`` and ``--series``: the file holds raw data, from which the network is made."""

import argparse
from collections.abc import Callable
from typing import Any

from gpunet.cli.reading import given_options, read_with
from gpunet.raw import series, sightings
from gpunet.raw.gatherings import INDICES
from gpunet.readers import read_network
from gpunet.readers.network import Network

_NAMES = {"action": "extend", "nargs": "+", "metavar": "NAME"}
_OPTIONS: dict[str, dict[str, Any]] = {
    "index": {
        "choices": list(INDICES),
        "help": "the weight of a pair: simple ratio (default), half-weight, or gatherings shared",
    },
    "strata": {**_NAMES, "help": "columns, such as day or site, that no sighting is moved out of"},
    "gathering": {
        **_NAMES,
        "help": "in a list of sightings, the columns that tell gatherings apart",
    },
    "individual": {"metavar": "NAME", "help": "in a list of sightings, the column of individuals"},
    "method": {"choices": series.METHODS, "help": "the correlation of series (default: pearson)"},
    "rows": {
        "choices": sightings.ROWS + series.ROWS,
        "metavar": "KIND",
        "help": "what each row is: gatherings, individuals or sightings; times or series",
    },
}
_KINDS: dict[str, tuple[Callable[..., Network], set[str]]] = {
    "sightings": (sightings.from_sightings, set(_OPTIONS) - {"method"}),
    "series": (series.from_series, {"method", "rows"}),
}


def add_raw_arguments(parser: argparse.ArgumentParser) -> None:
    """Add ``--sightings``, ``--series`` and their options."""
    group = parser.add_argument_group("raw data", "The network is made from it.")
    kind = group.add_mutually_exclusive_group()
    kind.add_argument(
        "--sightings", action="store_true", help="the file says who was in each gathering"
    )
    kind.add_argument("--series", action="store_true", help="the file holds time series")
    for name, settings in _OPTIONS.items():
        group.add_argument(f"--{name}", **settings)


def read_or_make(path: str, args: argparse.Namespace) -> Network:
    """The network at `path`, or the one that is made from the raw data there."""
    given = given_options(args, _OPTIONS)
    kind = next((kind for kind in _KINDS if getattr(args, kind)), None)
    for name in given:
        if kind not in (needed := [k for k, (_, takes) in _KINDS.items() if name in takes]):
            raise ValueError(f"--{name} is for use with --{' or --'.join(needed)}")
    if kind and args.distances:
        raise ValueError(f"--{kind} gives weights that are no distances: leave out --distances")
    return read_with(_KINDS[kind][0] if kind else read_network, path, args, **given)
