"""The parts of what ``gpunet limits`` prints, each as data and as text."""

import argparse
import math
from collections.abc import Callable
from typing import Any

from gpunet import limits
from gpunet.cli import Report
from gpunet.cli.shared import table
from gpunet.limits.family import shown
from gpunet.limits.perturbations import Perturbation
from gpunet.limits.planning import Requirement
from gpunet.limits.two_laws import TwoLaws
from gpunet.models.wsbm import WSBM
from gpunet.seeds import as_seed
from gpunet.statistics.cycle import Cycle
from gpunet.studies.formulas import parse_statistic

_HEADINGS = {
    "best_threshold": "cut at the best threshold",
    "dichotomised": "cut at the given threshold",
    "threshold": "Threshold",
    "signal_to_noise": "Signal-to-noise",
    "loss": "Loss",
    "nodes_at_limit": "Nodes at the limit",
}
_MEANINGS = {
    "above": ", so a consistent test exists",
    "at": "",
    "below": ", so no test is consistent",
}


def signal(source: Perturbation | TwoLaws, threshold: float | None) -> Report:
    """The ratio of the weights, at the best threshold and at the given one.

    For two laws it is in proportion to n, and laws on one node stand for no n at all.
    """
    whole, n = source.signal_to_noise(), source.n if isinstance(source, TwoLaws) else None

    def facts(cut: float | None) -> dict[str, Any]:
        kept = source.signal_to_noise(cut)
        found: dict[str, Any] = (
            {} if cut is None else {"threshold": cut, "loss": whole / kept if kept else None}
        )
        found |= {} if n == 1 else {"signal_to_noise": kept}
        return found | ({} if n is None else {"nodes_at_limit": n / kept if kept else None})

    def cell(row: dict[str, Any], name: str) -> Any:
        if name == "threshold" and name in row:  # in full, since it is there to be copied
            return str(row[name]).removesuffix(".0")
        return row.get(name)

    cuts = {"best_threshold": _best_cut(source, 6) if whole else None, "dichotomised": threshold}
    data = {name: facts(cut) for name, cut in cuts.items() if cut is not None}
    rows = {"weighted": facts(None)} | {_HEADINGS[name]: row for name, row in data.items()}
    columns = [name for name in _HEADINGS if any(name in row for row in rows.values())]
    text = _table(
        ["Network", *(_HEADINGS[name] for name in columns)],
        [[label, *(cell(row, name) for name in columns)] for label, row in rows.items()],
    )
    if n != 1:
        side = "at" if math.isclose(whole, 1) else "above" if whole > 1 else "below"
        text += f"\nThe weights are {side} the limit of 1{_MEANINGS[side]}."
    return Report(rows["weighted"] | data, text)


def _best_cut(source: Perturbation | TwoLaws, digits: int) -> float:
    """The best threshold in `digits` digits, or in more where rounding would cost signal."""
    best = source.best_threshold()
    enough = best.signal_to_noise * (1 - 10.0**-digits)
    rounded = (float(f"{best.threshold:.{count}g}") for count in range(digits, 17))
    return next((cut for cut in rounded if source.signal_to_noise(cut) >= enough), best.threshold)


def likelihood_ratio(given: Perturbation) -> Report:
    """Its second moment, condition (8) and the boundary."""
    second = given.second_moment
    data: dict[str, Any] = {"condition_8": given.condition_8, "second_moment": _number(second)}
    text = (
        f"Second moment of the likelihood ratio: {second:.6g}\n"
        f"Left side of condition (8): {given.condition_8:.6g}"
    )
    if given.tau.all():
        ellipse = limits.boundary(given.family, tau=given.tau)
        data["boundary"] = {name: values.tolist() for name, values in vars(ellipse).items()}
        ends = " and ".join(f"±{shown(end)}" for end in ellipse.radii[:, None] * ellipse.axes)
        text += f"\nAxes of the boundary: d = {ends}"
    return Report(data, text)


def predictions(model: WSBM, args: argparse.Namespace) -> Report:
    """The predicted power of the tests that were asked for, or of the usual ones."""
    tests = [parse_statistic(text) for text in args.statistic or []] or _usual_tests(model)
    found = limits.predict(model, tests, alpha=args.alpha)
    rows = [
        [repr(test), *map(_number, numbers)]
        for test, *numbers in zip(
            tests, found.signal_to_noise, found.mean, found.power, strict=True
        )
    ]
    names = "statistic", "signal_to_noise", "mean", "power"
    headings = [f"Test on {model.n:,} nodes", "Signal-to-noise", "Mean", "Predicted power"]
    text = _table(headings, rows, digits=3)
    if any(None in row for row in rows):
        text += "\nA test with no figures has tails too heavy for the theory."
    data = [dict(zip(names, row, strict=True)) for row in rows]
    return Report({"n": model.n, "alpha": args.alpha, "tests": data}, text)


def _usual_tests(model: WSBM) -> list[Cycle]:
    tests = [Cycle(), Cycle(moments=2), Cycle(moments=(1, 2)), Cycle(transform="rank")]
    if limits.signal_to_noise(model):
        tests.append(Cycle(threshold=_best_cut(TwoLaws.of(model), 4)))
    return tests + [Cycle(k) for k in (4, 5) if k <= model.n]


def plans(
    solve: Callable[..., Requirement],
    args: argparse.Namespace,
    name: str,
    in_units: Callable[[Any], Any] = lambda value: value,
) -> Report:
    """What each test needs of the quantity `name` to reach the power."""
    options = {key: getattr(args, key) for key in ("alpha", "replicates", "max_seconds", "backend")}
    seed, found, rows = as_seed(args.seed), [], []
    for test in map(parse_statistic, args.statistic or ["Cycle"]):
        needed = solve(test, args.power, rng=seed, **options)
        value, predicted, check = (
            in_units(needed.value),
            in_units(needed.predicted),
            needed.simulated,
        )
        found.append(
            {"statistic": repr(test), name: value, "predicted": predicted}
            | {"confirmed": needed.confirmed, "simulated": check and vars(check)}
        )
        if check is None:
            outcome = "not run: see --max-seconds"
        else:
            outcome = "{:.3f} ({:.3f} to {:.3f})".format(check.power, *check.power_interval)
            outcome += "" if needed.confirmed else ", too low"
        rows.append([repr(test), value, predicted, outcome])
    headings = [f"For power {args.power:g}", f"Needs {name}", "By theory", "Simulated power"]
    data = {"power": args.power, "alpha": args.alpha, "seed": seed, "plans": found}
    return Report(data, f"{_table(headings, rows, digits=4)}\nSeed: {seed}")


def _number(value: float) -> float | None:
    """JSON has neither NaN nor infinity."""
    return float(value) if math.isfinite(value) else None


def _table(headings: list[str], rows: list[list[Any]], digits: int = 6) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, list):
            return " ".join(map(cell, value))
        if isinstance(value, float):
            return f"{value:.{digits}g}"
        return "-" if value is None else str(value)

    return table([headings, *(list(map(cell, row)) for row in rows)])
