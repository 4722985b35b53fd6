"""Options and layout that several commands share."""

import argparse
from collections.abc import Sequence


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    """Add ``--seed`` and ``--backend``."""
    parser.add_argument("--seed", type=int, help="the seed of the draws (default: a fresh one)")
    parser.add_argument("--backend", help="auto, numpy or cupy (default: $GPUNET_BACKEND, or auto)")


def table(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells in aligned columns. A short row's last cell runs on across the rest."""
    columns = max(map(len, rows))
    padded = [row if len(row) == columns else row[:-1] for row in rows]
    widths = [max(len(row[c]) for row in padded if c < len(row)) for c in range(columns)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
