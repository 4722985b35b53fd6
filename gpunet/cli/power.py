"""``gpunet power``: the power and size of tests under a weighted block model."""

import argparse
from collections.abc import Sequence
from typing import Any

from gpunet.cli import Report
from gpunet.cli.shared import add_run_arguments, table
from gpunet.inference.community import PAPER_STATISTICS
from gpunet.inference.power import PowerResult, power
from gpunet.models.families import FAMILIES, PAPER_MOMENTS
from gpunet.models.wsbm import WSBM
from gpunet.studies.formulas import parse_law, parse_statistic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        'Examples: gpunet power -n 100 --within "poisson(3.2)" --between "poisson(2.8)"; '
        "gpunet power -n 200 --family gamma --moments 4 28 --epsilon 0.3 0"
    )
    model = parser.add_argument_group("the model, by its two laws or by a family's moments")
    model.add_argument("-n", "--nodes", "--n", type=int, required=True, help="the number of nodes")
    model.add_argument("--within", metavar="LAW", help='a SciPy law, such as "gamma(2, scale=3)"')
    model.add_argument("--between", metavar="LAW", help='another, or "zero_inflated(expon(), 0.8)"')
    model.add_argument("--family", choices=FAMILIES)
    pair: dict[str, Any] = {"type": float, "nargs": 2, "metavar": ("FIRST", "SECOND")}
    model.add_argument("--moments", **pair, help="E X and E X² (default: the paper's)")
    model.add_argument("--epsilon", **pair, help="added to them within, and taken off between")
    model.add_argument("--proportions", type=float, nargs="+", help="default: 0.5 0.5")
    parser.add_argument(
        "--statistic",
        action="append",
        help='such as "Cycle(k=4)" or Spectral; may be repeated (default: the paper\'s three)',
    )
    parser.add_argument("--replicates", type=float, default=10_000, help="default: 10000")
    parser.add_argument("--alpha", type=float, default=0.05, help="the level (default: 0.05)")
    parser.add_argument(
        "--method",
        choices=("simulated", "asymptotic"),
        default="simulated",
        help="where the critical value comes from (default: simulated)",
    )
    parser.add_argument("--alternative", choices=("two-sided", "greater", "less"))
    parser.add_argument("--precision", choices=("fast", "float64"), default="fast")
    add_run_arguments(parser)


def run(args: argparse.Namespace) -> Report:
    statistics = [*map(parse_statistic, args.statistic or [])] or [*PAPER_STATISTICS.values()]
    names = "alpha", "method", "alternative", "backend", "precision"
    options = {name: getattr(args, name) for name in names}
    return power_report(
        statistics, power(_model(args), statistics, args.replicates, rng=args.seed, **options)
    )


def power_report(statistics: Sequence[Any], result: PowerResult) -> Report:
    """The table of a result for a list of statistics."""
    rows, found = (
        [["statistic", "power (95% interval)", "size (95% interval)", "critical value"]],
        [],
    )
    for s, statistic in enumerate(statistics):
        facts: dict[str, Any] = {
            "statistic": repr(statistic),
            "critical_value": result.critical_value[s],
        }
        cells = []
        for name in ("power", "size"):
            rate, (low, high) = getattr(result, name)[s], getattr(result, f"{name}_interval")
            facts |= {name: rate, f"{name}_interval": [low[s], high[s]]}
            cells.append(f"{rate:.4f} ({low[s]:.4f} to {high[s]:.4f})")
        found.append(facts)
        rows.append([repr(statistic), *cells, f"{result.critical_value[s]:.4g}"])
    names = "alpha", "method", "replicates", "seed", "backend", "precision"
    data = {"results": found, **{name: getattr(result, name) for name in names}}
    footer = (
        f"Level {result.alpha:g}, {result.method} critical values, "
        f"{result.replicates:,} replicates, seed {result.seed}, {result.backend} backend"
    )
    return Report(data, f"{table(rows)}\n{footer}")


def _model(args: argparse.Namespace) -> WSBM:
    by_laws, by_moments = (args.within, args.between), (args.family, args.epsilon, args.moments)
    if all(by_laws) and not any(by_moments):
        return WSBM(args.nodes, *map(parse_law, by_laws), proportions=args.proportions)
    if args.family and args.epsilon and not any(by_laws):
        moments = args.moments or PAPER_MOMENTS[args.family]
        return WSBM.from_moments(
            args.nodes,
            args.family,
            moments=moments,
            epsilon=args.epsilon,
            proportions=args.proportions,
        )
    raise ValueError(
        "give the model either as --within and --between, or as --family and --epsilon"
    )
