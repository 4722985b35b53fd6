"""The picture of a verdict: the reordered weights, and the network among its shuffles."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import sparse

from gpunet.inference.community import CommunityResult

_MOST_PIXELS = 500


def draw_verdict(weights: Any, result: CommunityResult) -> Figure:
    """The figure for `result`, from the dense or sparse host weights that it was found on."""
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    _draw_weights(left, weights, result)
    _draw_null(right, result)
    figure.suptitle(result.verdict, fontsize="medium")
    return figure


def _draw_weights(axes: Axes, weights: Any, result: CommunityResult) -> None:
    n = weights.shape[0]
    pixels = min(n, _MOST_PIXELS)
    pixel = np.argsort(np.argsort(result.split.scores, kind="stable")) * pixels // n
    averaging = sparse.csr_array((1 / np.bincount(pixel)[pixel], (pixel, np.arange(n))))
    image = sparse.csr_array(averaging @ weights @ averaging.T).toarray()
    if pixels == n:
        np.fill_diagonal(image, np.nan)
    # A few huge weights would wash out the rest.
    high = np.nanquantile(np.abs(image[image != 0]), 0.98)
    low = -high if np.nanmin(image) < 0 else np.nanmin(image)
    colours = "RdBu_r" if low < 0 else "Blues"
    shown = axes.imshow(
        image, colours, vmin=low, vmax=high, extent=(0, n, n, 0), interpolation="none"
    )
    axes.figure.colorbar(shown, label="weight" if pixels == n else "mean weight", extend="max")
    for line in axes.axhline, axes.axvline:
        line(result.split.sizes[0], color="black", linewidth=0.8)
    axes.set(title="Weights, in the order of the split", xlabel="node", ylabel="node")


def _draw_null(axes: Axes, result: CommunityResult) -> None:
    null = result.null_distribution
    axes.hist(null, bins=40, color="0.6", label=f"{len(null):,} shuffles")
    axes.axvline(result.statistic, color="C3", label=f"this network, p = {result.pvalue:.3g}")
    axes.set(
        title="Evidence against exchangeable weights", xlabel="log₁₀ evidence", ylabel="shuffles"
    )
    axes.legend(frameon=False, loc="upper center")
    axes.spines[["top", "right"]].set_visible(False)
