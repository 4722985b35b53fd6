"""The ``gpunet`` command.

Each subcommand is a module of this package with ``add_arguments(parser)`` and
``run(args) -> Report``. Only the chosen one is imported, so ``--help`` answers at once.
Commands print nothing themselves: reports, errors, warnings and help all go through `show`.
"""

import argparse
import atexit
import gc
import importlib
import json
import os
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TextIO

from gpunet import __version__
from gpunet._core.text import printable

COMMANDS = {
    "test": "test a network file for communities",
    "communities": "find how many groups a network file has, and who is in each",
    "align": "measure how well two network files agree",
    "mantel": "test whether two network files' weights are correlated, given others",
    "power": "simulate the power and size of tests",
    "limits": "find the detection limit, and the size that a study needs",
    "reproduce": "write the figures and tables of both papers",
    "study": "run a grid of simulations from a study file, here or on a cluster",
    "demo": "draw a network, test it, and simulate the test's power",
    "backends": "list the backends, and check them on this hardware",
}


class Report(NamedTuple):
    """What a command found: `data` is printed under ``--json``, and `text` otherwise."""

    data: Any
    text: str
    status: int = 0


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    argv = argv or ["--help"]
    atexit.register(gc.freeze)  # collecting Numba's objects would delay the exit by 0.3 s
    parser = _parser(argv[0])
    if argv[0] not in COMMANDS and Path(argv[0]).is_file():
        parser.error(f"{argv[0]} is a file: put a command before it, as in gpunet test FILE")
    args = parser.parse_args(argv)
    try:
        with warnings.catch_warnings(), args.wording():
            warnings.showwarning = lambda message, *_: show(f"gpunet: {message}", sys.stderr)
            report: Report = args.run(args)
    except KeyboardInterrupt as error:
        show(": ".join(["gpunet: interrupted", *error.args]), sys.stderr)
        return 130
    except (ValueError, OSError, MemoryError) as error:
        show(f"gpunet: {worded(error)}", sys.stderr)
        return 2
    show(json.dumps(report.data, indent=2) if args.json else report.text, sys.stdout)
    return report.status


def show(text: str, stream: TextIO) -> None:
    """Print the text, spelling out what a terminal would obey or the stream cannot encode."""
    lines, encoding = "\n".join(map(printable, text.split("\n"))), stream.encoding or "utf-8"
    try:
        print(lines.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:  # as under `| head`; keep Python's last flush from failing too
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def worded(error: Exception, path: str = "") -> str:
    """An error of the system without its number: "a.csv: No such file or directory"."""
    if not (isinstance(error, OSError) and error.strerror):
        return str(error)
    name = error.filename or path
    return f"{name}: {error.strerror}" if name else error.strerror


class _Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, as the commands do, and takes -1e-3 for a number."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, formatter_class=argparse.RawDescriptionHelpFormatter)
        self.color = False  # from Python 3.14; `show` would spell the colours out
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"gpunet: {message} (see {self.prog} --help)\n")

    def _print_message(self, message: str, file: Any = None) -> None:
        show(message.removesuffix("\n"), file or sys.stderr)


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = _Parser(prog="gpunet", description="Inference on networks.")
    parser.add_argument("--version", action="version", version=f"gpunet {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f"{__name__}.{name}")
            command.set_defaults(run=module.run, wording=nullcontext)
            module.add_arguments(command)
            command.add_argument("--json", action="store_true", help="print JSON instead of text")
            parser.prog = command.prog  # so that an unknown option points to this command's help
    return parser
