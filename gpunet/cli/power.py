"""``gpunet power``: the power and size of tests under a model."""

import argparse
import math
from typing import Any, get_args

from gpunet._core.arguments import Precision
from gpunet._core.seeds import json_seed
from gpunet._core.text import table
from gpunet.cli import Report, model_options
from gpunet.cli.shared import add_plugin_argument, add_run_arguments, count
from gpunet.inference.community import PAPER_STATISTICS
from gpunet.inference.power import PowerResult, power
from gpunet.laws.families import FAMILIES, PAPER_MOMENTS
from gpunet.models.base import Model, Simulable, as_model
from gpunet.models.wsbm import WSBM
from gpunet.statistics.base import Alternative
from gpunet.studies.plugins import Plugin, blaming
from gpunet.studies.scope import MODELS, NULLS, PAIR_STATISTICS, STATISTICS, Scope

_EXAMPLES = """examples:
  gpunet power -n 100 --within "poisson(3.2)" --between "poisson(2.8)"
  gpunet power -n 200 --family gamma --moments 4 28 --epsilon 0.3 0
  gpunet power -n 200 --model "BlockModel(n, planted(3, 0.2, 0.1))" --statistic SgnQ
  gpunet power -n 50 --model "my_model(n=n)" --statistic my_test --null Shuffle --plugin mine.py

To find the n that has a given power, use gpunet limits. For a grid, use gpunet study."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    model = parser.add_argument_group("the model, by its two laws, a family's moments, or its name")
    model_options.add_nodes_argument(model, required=True)
    model_options.add_law_arguments(model)
    model.add_argument("--family", choices=FAMILIES, help="one of the paper's")
    pair: dict[str, Any] = {"type": float, "nargs": 2, "metavar": ("FIRST", "SECOND")}
    model.add_argument("--moments", **pair, help="E X and E X² (default: the paper's)")
    model.add_argument("--epsilon", **pair, help="added to them within, and taken off between")
    model.add_argument(
        "--proportions",
        type=float,
        nargs="+",
        metavar="SHARE",
        help="of the nodes in each community (default: 0.5 0.5)",
    )
    model.add_argument("--model", metavar="CALL", help='such as "BlockModel(n, 0.1)", or your own')
    model_options.add_test_arguments(
        parser,
        '"Cycle(k=4)" or Spectral (default: the paper\'s three cycle tests, or strength for pairs)',
    )
    parser.add_argument(
        "--null", help="another model, or Shuffle or Trades for a permutation test of each network"
    )
    parser.add_argument(
        "--resamples", type=count, default=999, help="the draws of each such test (default: 999)"
    )
    add_plugin_argument(parser)
    parser.add_argument("--replicates", type=count, default=10_000, help="default: 10000")
    parser.add_argument(
        "--method",
        choices=("simulated", "asymptotic"),
        default="simulated",
        help="where the critical value comes from (default: simulated)",
    )
    parser.add_argument(
        "--alternative",
        choices=get_args(Alternative),
        help="default: two-sided for cycles, greater for the spectrum",
    )
    parser.add_argument(
        "--precision", choices=get_args(Precision), default="fast", help="default: fast"
    )
    add_run_arguments(parser)


def run(args: argparse.Namespace) -> Report:
    scope = Scope({"n": args.n}, Plugin.of(args.plugin))
    names = "alpha", "method", "alternative", "backend", "precision"
    options = {name: getattr(args, name) for name in names} | {"n_resamples": args.resamples}
    with blaming():
        model = _model(args, scope)
        known, usual = (
            (STATISTICS, []) if isinstance(model, Model) else (PAIR_STATISTICS, ["strength"])
        )
        statistics = [scope.named(text, "statistic", known) for text in args.statistic or usual]
        statistics = statistics or [*PAPER_STATISTICS.values()]
        null = args.null and scope.named(args.null, "null", NULLS)
        result = power(model, statistics, args.replicates, null=null, rng=args.seed, **options)
    return power_report(result)


def power_report(result: PowerResult) -> Report:
    """The table of a result for a list of statistics."""
    rows = [["statistic", "power (95% interval)", "size (95% interval)", "critical value"]]
    found = []
    for s, statistic in enumerate(result.labels):
        facts: dict[str, Any] = {
            "statistic": statistic,
            "critical_value": result.critical_value[s],
        }
        cells = []
        for name in ("power", "size"):
            rate, (low, high) = getattr(result, name)[s], getattr(result, f"{name}_interval")
            if math.isnan(rate):  # the size, with no null model
                facts |= {name: None, f"{name}_interval": None}
                cells.append("unknown")
                continue
            facts |= {name: rate, f"{name}_interval": [low[s], high[s]]}
            cells.append(f"{rate:.4f} ({low[s]:.4f} to {high[s]:.4f})")
        found.append(facts)
        rows.append([statistic, *cells, f"{result.critical_value[s]:.4g}"])
    names = "null", "alpha", "method", "replicates", "backend", "precision"
    data = {"results": found, "seed": json_seed(result.seed)}
    data |= {name: getattr(result, name) for name in names}
    return Report(data, f"{table(rows)}\n{result.settings}")


def _model(args: argparse.Namespace, scope: Scope) -> Simulable:
    by_laws, by_moments = (args.within, args.between), (args.family, args.epsilon, args.moments)
    if args.model:
        if any([*by_laws, *by_moments, args.proportions]):
            raise ValueError("--model is the whole model: drop the other options that describe one")
        model = as_model(scope.named(args.model, "model", MODELS))
        if isinstance(model, Model) and model.n != args.n:
            raise ValueError(
                f"the model has {model.n:,} nodes, and -n is {args.n:,}: write n in it"
            )
        return model
    if all(by_laws) and not any(by_moments):
        return WSBM(args.n, *model_options.given_laws(args), proportions=args.proportions)
    if args.family and args.epsilon and not any(by_laws):
        moments = args.moments or PAPER_MOMENTS[args.family]
        return WSBM.from_moments(
            args.n,
            args.family,
            moments=moments,
            epsilon=args.epsilon,
            proportions=args.proportions,
        )
    raise ValueError(
        "give the model either as --within and --between, or as --family and --epsilon, or as "
        "--model"
    )
