"""``gpunet limits``: whether communities can be detected, and how large a study must be."""

import argparse
import functools
from dataclasses import replace
from typing import Any

from gpunet import limits
from gpunet.cli import Report
from gpunet.cli import limits_reports as reports
from gpunet.cli.shared import add_run_arguments
from gpunet.laws import as_law
from gpunet.limits.closed_forms import FAMILIES
from gpunet.limits.two_laws import TwoLaws
from gpunet.models.wsbm import WSBM
from gpunet.studies.formulas import names_in, parse_formula

_EXAMPLES = """examples:
  gpunet limits exponential --tau 2 --d 1.2
  gpunet limits --within "gamma(2.4)" --between "gamma(2)" --n 100 --power 0.8
  gpunet limits --within "norm(effect)" --between "norm(0)" --n 100 --power 0.8"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _EXAMPLES, argparse.RawDescriptionHelpFormatter
    family = parser.add_argument_group("an exponential family")
    family.add_argument("family", nargs="?", metavar="FAMILY", help=", ".join(FAMILIES))
    family.add_argument("--tau", type=float, nargs="+", help="its natural parameters")
    family.add_argument("--d", type=float, nargs="+", help="the effect, relative to tau")
    family.add_argument("--shift", type=float, nargs="+", help="or the effect itself: tau times d")

    laws = parser.add_argument_group(
        "or any two laws", "Each is a law of SciPy's. To solve for an effect, call it 'effect'."
    )
    laws.add_argument("--within", metavar="LAW", help="the weights within communities")
    laws.add_argument("--between", metavar="LAW", help="the weights between them")

    study = parser.add_argument_group("the study")
    study.add_argument("--n", type=int, help="the number of nodes")
    study.add_argument("--threshold", type=float, help="also give the signal that this one keeps")
    study.add_argument("--power", type=float, help="find the n or the effect that has this power")
    study.add_argument(
        "--statistic",
        action="append",
        help='a test to plan for (default: "Cycle(k=3)"); repeatable',
    )
    study.add_argument("--alpha", type=float, default=0.05, help="its level (default: 0.05)")
    study.add_argument("--replicates", type=int, default=2000, help="of a check (default: 2000)")
    study.add_argument(
        "--max-seconds", type=float, default=60, help="for each test's checks (default: 60)"
    )
    add_run_arguments(parser)


def run(args: argparse.Namespace) -> Report:
    for_family = any(v is not None for v in (args.family, args.tau, args.d, args.shift))
    laws = [text for text in (args.within, args.between) if text is not None]
    if len(laws) != (0 if for_family else 2) or (for_family and args.family is None):
        raise ValueError(
            "give either a family, as in 'exponential --tau 2 --d 1.2', "
            "or both --within and --between"
        )
    parts = _of_family(args) if for_family else _of_laws(args)
    data = {name: value for part in parts for name, value in part.data.items()}
    return Report(data, "\n\n".join(part.text for part in parts))


def _of_family(args: argparse.Namespace) -> list[Report]:
    name, size = ("shift", args.shift) if args.d is None else ("d", args.d)
    given = limits.perturbation(args.family, tau=args.tau, d=args.d, shift=args.shift)
    parts = [reports.signal(given, args.threshold), reports.likelihood_ratio(given)]
    if args.n is None:
        if args.power is not None or args.statistic:
            raise ValueError("a family's two laws depend on the number of nodes: give --n")
        return parts
    parts.append(reports.predictions(given.model(args.n), args))
    if args.power is not None:

        def model(factor: float) -> WSBM:
            return replace(given, shift=factor * given.shift).model(args.n)

        solve = functools.partial(limits.effect_for_power, model)
        parts.append(reports.plans(solve, args, name, lambda factor: [factor * v for v in size]))
    return parts


def _of_laws(args: argparse.Namespace) -> list[Report]:
    def laws(effect: float | None = None) -> list[Any]:
        def variable(name: str) -> float:
            if (value := {"n": args.n, "effect": effect}.get(name)) is None:
                raise ValueError(f"{name!r} has no value: use numbers, 'effect', or 'n' with --n")
            return float(value)

        return [as_law(parse_formula(text, variable)) for text in (args.within, args.between)]

    if "effect" in names_in(args.within) | names_in(args.between):
        if args.n is None or args.power is None:
            raise ValueError("to solve for the effect, give --n and --power")
        if args.threshold is not None:
            raise ValueError('to plan for a threshold, give --statistic "Cycle(threshold=...)"')
        solve = functools.partial(limits.effect_for_power, lambda e: WSBM(args.n, *laws(e)))
        return [reports.plans(solve, args, "effect")]
    within, between = laws()
    if args.n is None:
        parts = [reports.signal(TwoLaws(1, within, between), args.threshold)]
    else:
        model = WSBM(args.n, within, between)
        parts = [
            reports.signal(TwoLaws.of(model), args.threshold),
            reports.predictions(model, args),
        ]
    if args.power is not None:
        parts.append(
            reports.plans(functools.partial(limits.nodes_for_power, within, between), args, "n")
        )
    return parts
