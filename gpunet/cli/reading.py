"""The options of every command that reads a network, and safe ways to show its node names."""

import argparse

from gpunet.network import Network, printable
from gpunet.readers import read_network

__all__ = ["add_reading_arguments", "csv_text", "printable", "read"]


def add_reading_arguments(parser: argparse.ArgumentParser, *, directed: bool = False) -> None:
    """Add the options that settle how a file is read, and ``--directed`` if asked."""
    group = parser.add_argument_group("reading the network")
    if directed:
        group.add_argument("--directed", action="store_true", help="keep the direction of edges")


def read(path: str, args: argparse.Namespace) -> Network:
    """Read the network at `path` as the command's options say."""
    return read_network(path, directed=getattr(args, "directed", False))


def csv_text(text: str) -> str:
    """Mark a CSV cell as text where a spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
