"""The picture of a verdict: the reordered weights, and the test that decided."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from gpunet._core.arrays import with_values
from gpunet.inference.report import answer, third_question
from gpunet.inference.verdict import Finding

if TYPE_CHECKING:
    from gpunet.inference.community_result import CommunityResult

_MOST_PIXELS = 500
_RANKS_SHOWN = 12  # and any more that stand out


def draw_verdict(result: "CommunityResult") -> Figure:
    """The figure for `result`."""
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    _draw_weights(left, result)
    if result.finding is Finding.NOTHING or not result.spectra:
        _draw_shuffles(right, result)
    else:
        _draw_spectrum(right, result)
    right.spines[["top", "right"]].set_visible(False)
    figure.suptitle(result.verdict, fontsize="medium")
    return figure


def _draw_weights(axes: Axes, result: "CommunityResult") -> None:
    split, found = result.split, result.communities
    n = len(found.labels)
    pixels = min(n, _MOST_PIXELS)
    order = np.lexsort((split.scores, found.labels, split.groups))
    pixel = np.argsort(order) * pixels // n
    averaging = sparse.csr_array((1 / np.bincount(pixel)[pixel], (pixel, np.arange(n))))
    weights = sparse.csr_array(found.weights, copy=True)
    gaps = with_values(weights, np.isnan(weights.data).astype(float))
    weights.data[np.isnan(weights.data)] = 0
    mean, unobserved = (
        (averaging @ x @ averaging.T).toarray() for x in (weights, gaps + sparse.eye_array(n))
    )
    image = mean / np.where(unobserved < 1 - 1e-9, 1 - unobserved, np.nan)
    # A few huge weights would wash out the rest.
    high = np.nanquantile(np.abs(image[image != 0]), 0.95)
    low = -high if np.nanmin(image) < 0 else np.nanmin(image)
    colours = colormaps["RdBu_r" if low < 0 else "Blues"].with_extremes(bad="0.75")
    shown = axes.imshow(
        image, colours, vmin=low, vmax=high, extent=(0, n, n, 0), interpolation="none"
    )
    axes.figure.colorbar(shown, label="weight" if pixels == n else "mean weight", extend="max")
    borders = 1 + np.flatnonzero(np.diff(found.labels[order]))
    for lines in axes.hlines, axes.vlines:
        lines(borders, 0, n, color="black", linewidth=0.6)
    label = "node (grey pairs were not observed)" if result.unobserved else "node"
    axes.set(
        title=f"Weights, in the order of the {'groups' if found.k > 1 else 'best split'}",
        xlabel=label,
        ylabel="node",
    )


def _draw_shuffles(axes: Axes, result: "CommunityResult") -> None:
    null = result.null_distribution
    axes.hist(null, bins=40, color="0.6", label=f"{len(null):,} shuffles")
    axes.axvline(result.statistic, color="C3", label="this network")
    title = f"Any structure? {answer(result.pvalue, result.alpha)}"
    axes.set(title=title, xlabel="log₁₀ evidence", ylabel="shuffles")
    axes.legend(frameon=False, loc="upper right")


def _draw_spectrum(axes: Axes, result: "CommunityResult") -> None:
    """The test rejects if, and only if, some dot lies above the dashed line."""
    question, test = third_question(result), result.spectra[1]
    drawn = "from the null model" if result.null else "with the same strengths"
    if result.finding is Finding.STRENGTH:
        question, test, drawn = (
            "Beyond node strength?",
            result.spectra[0],
            "with the same strengths",
        )
    own, needed = test.eigenvalues[0], test.needed(result.alpha)
    clear = np.flip(np.logical_or.accumulate(np.flip(own > needed)))  # and all before a gap
    shown = slice(max(_RANKS_SHOWN, 4 + np.flatnonzero(clear).max(initial=0)))
    own, needed, clear = own[shown], needed[shown], clear[shown]
    ranks = np.arange(1, len(own) + 1)

    low, high = np.quantile(test.eigenvalues[1:, shown], [0.025, 0.975], axis=0)
    label = f"95% of {test.draws:,} networks {drawn}"
    axes.bar(ranks, high - low, 0.7, low, color="0.8", label=label)
    axes.stairs(
        needed,
        np.arange(len(own) + 1) + 0.5,
        baseline=None,
        color="black",
        linestyle="--",
        label=f"needed for p ≤ {result.alpha:g}",
    )
    axes.plot(ranks, own, "o", color="C3", markerfacecolor="white", label="this network")
    axes.plot(ranks[clear], own[clear], "o", color="C3")
    sign = "" if test.direction == "assortative" else "−"
    axes.set(
        title=f"{question} {answer(test.pvalue, result.alpha)}",
        xlabel="pattern, from the strongest",
        ylabel=f"size of pattern ({sign}eigenvalue)",
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.use_sticky_edges = False
    axes.set_ylim(top=axes.get_ylim()[1] + 0.25 * np.ptp(axes.get_ylim()))  # room for the legend
    axes.legend(frameon=False, loc="upper right", fontsize="small")
