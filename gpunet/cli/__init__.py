"""The ``gpunet`` command.

Each subcommand is a module of this package with ``add_arguments(parser)`` and
``run(args) -> Report``. Only the chosen one is imported, so ``--help`` answers at once.
"""

import argparse
import importlib
import json
import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

COMMANDS = {
    "test": "test a network file for communities",
    "align": "measure how well two network files agree",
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
    args = _parser(argv[0] if argv else None).parse_args(argv)
    try:
        report: Report = args.run(args)
    except KeyboardInterrupt:
        print("gpunet: interrupted", file=sys.stderr)
        return 130
    except (ValueError, OSError, MemoryError) as error:
        print(f"gpunet: {error}", file=sys.stderr)
        return 2
    try:
        print(json.dumps(report.data, indent=2) if args.json else report.text, flush=True)
    except BrokenPipeError:  # as under `| head`; keep Python's last flush from failing too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return report.status


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="gpunet", description="Inference on networks.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.add_argument("--json", action="store_true", help="print JSON instead of text")
            command.set_defaults(run=module.run)
    return parser
