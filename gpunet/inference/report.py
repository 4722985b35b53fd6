"""The verdict in words. Every question is put so that "yes" means structure."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gpunet._core.text import counted, printable
from gpunet.communities.result import Communities
from gpunet.inference.outliers import Outliers
from gpunet.inference.verdict import Finding

if TYPE_CHECKING:
    from gpunet.inference.community_result import CommunityResult

_WIDTH, _LABELS = 96, 25

_VERDICTS = {
    Finding.NOTHING: "No evidence of structure: the weights look dealt to the pairs at random.",
    Finding.STRENGTH: (
        "The weights are structured, but differences in node strength could explain it."
    ),
    Finding.DEPENDENCE: (
        "There is more structure than node strength explains, but no evidence of distinct groups."
    ),
    Finding.CONTINUUM: (
        "There is more structure than node strength explains, but it is a continuum, not groups."
    ),
    Finding.AVOIDANCE: (
        "Beyond node strength, there is more weight between groups than within them."
    ),
    Finding.COMMUNITIES: "The network has communities: more structure than node strength explains.",
}
_WITHIN_THE_NULL = (
    "There is more structure than node strength explains, but no more than the null model gives."
)
_RAW_DATA = (
    "Weights made from gatherings or from correlations look like this even with no groups. The raw "
    "data would settle it: give the sightings (--sightings, or from_sightings in Python), the "
    "series (--series, or from_series), or null networks of your own (null=)."
)
_DISTANCES = (
    "If these weights are distances, so that small means close, test them with --distances, or "
    "negate them in Python."
)
_SPREAD = (
    "The structure is clearest in the spread of the weights, and only the first test looks at "
    "that. To look for groups that differ in spread, use gpunet communities, or find_communities."
)


def verdict(result: "CommunityResult") -> str:
    """The conclusion in a sentence."""
    if result.finding is Finding.DEPENDENCE and result.null:
        return _WITHIN_THE_NULL
    return _VERDICTS[result.finding]


def advice(result: "CommunityResult") -> str | None:
    """What could settle a verdict that falls short of communities, if anything could."""
    finding = result.finding
    if finding in (Finding.NOTHING, Finding.COMMUNITIES) or result.null:
        return None
    if finding is Finding.STRENGTH:
        return _SPREAD if result.reading == "spread" else None
    if result.degree_corrected.direction == "disassortative":
        return _DISTANCES if result.could_be_distances else None
    return _RAW_DATA if finding is Finding.DEPENDENCE else None


def third_question(result: "CommunityResult") -> str:
    """The third question, which depends on whether there was a null for the raw data."""
    return "Beyond the null model?" if result.null else "A few clear patterns?"


def report(result: "CommunityResult") -> str:
    """The verdict, the tests that led to it, and a description of the network."""
    paper = {
        name: "undefined" if t is None else f"{t:.3f}" for name, t in result.statistics.items()
    }
    rows = {
        **dict(_tests(result)),
        "Two-way split": result.communities.k > 2 and str(result.split),
        "Signal": f"about {round(result.signal, 2):.3g} times the detection limit, "
        f"in the {result.reading}",
        "Paper's statistics": ", ".join(f"{name} = {value}" for name, value in paper.items()),
        "Left out": result.unobserved and counted(result.unobserved, "unobserved pair"),
        "Run": f"level {result.alpha:g}, seed {result.seed}, {result.backend} backend",
    }
    lines = [_row(label, text) for label, text in rows.items() if isinstance(text, str)]
    if next_step := advice(result):
        lines += ["", textwrap.fill(next_step, _WIDTH, break_on_hyphens=False)]
    return "\n".join([verdict(result), *lines])


def _row(label: str, text: str) -> str:
    """The text wrapped beside its label. No line ends within "z = 2.1"."""
    first, rest = f"  {label}".ljust(_LABELS), " " * _LABELS
    bound = text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    wrapped = textwrap.fill(bound, _WIDTH, initial_indent=first, subsequent_indent=rest)
    return wrapped.replace("\N{NO-BREAK SPACE}", " ")


def _tests(result: "CommunityResult") -> Iterator[tuple[str, str]]:
    """Each question with its answer, down to the one that decided."""
    alpha, second, third = result.alpha, result.degree_corrected, result.dependence_corrected
    shuffles = f"{len(result.null_distribution):,} shuffles of the weights"
    if result.pvalue > alpha and result.finding is not Finding.NOTHING:
        yield "Any structure?", f"yes, by the tests below (p = {result.pvalue:.3g} from {shuffles})"
    else:
        yield "Any structure?", f"{answer(result.pvalue, alpha)} ({shuffles})"
    if result.finding is Finding.NOTHING:
        return
    if second.pvalue is None or third.pvalue is None:
        yield "Beyond node strength?", f"not tested, because {second.declined}"
        return
    trades = f"{second.n_resamples:,} networks with the same strengths"
    yield "Beyond node strength?", f"{answer(second.pvalue, alpha)} ({trades})"
    if result.finding is not Finding.STRENGTH:
        method = "a gap in the spectrum, against the same networks"
        if result.null:
            method = f"{third.n_resamples:,} networks; null: {printable(result.null)}"
        yield third_question(result), f"{answer(third.pvalue, alpha)} ({method})"
    if result.communities.k > 1:
        yield "Distinct groups?", _groups(result.communities, result.lacks_gap)
    by_own_null = bool(result.null) and result.finding is not Finding.STRENGTH
    yield "Effect size", _effect(result.spectra[by_own_null], by_own_null)


def _groups(found: Communities, lacks_gap: bool) -> str:
    within, between = found.within_and_between
    groups = f"{found.k} groups of {found.listed_sizes} nodes"
    if found.graded:
        reply = f"no, {groups} only cut a continuum"
    else:
        reply = f"no evidence, {groups} have no gap between them" if lacks_gap else f"yes, {groups}"
    parts = [reply, f"mean weight {within:.4g} within, {between:.4g} between"]
    if found.other_k and not lacks_gap:
        parts.append(f"{' or '.join(map(str, found.other_k))} groups are also supported")
    return "; ".join(parts)


def _effect(test: Outliers, by_own_null: bool) -> str:
    pattern = "pattern in the edges' weights" if test.of_edges else "pattern"
    usual = "in the null model" if by_own_null else "by chance"
    return (
        f"the main {pattern} is {test.effect_size:.2f} times as strong as {usual} "
        f"(z = {test.standard_score:z.1f})"
    )


def answer(pvalue: float, alpha: float) -> str:
    """The answer to one of the questions."""
    return f"{'yes' if pvalue <= alpha else 'no evidence'}, p = {pvalue:.3g}"
