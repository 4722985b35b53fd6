"""What `find_communities` returns."""

import textwrap
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gpunet._core.aliases import Floats, Integers
from gpunet._core.text import counted
from gpunet.communities.levels import MOST_GROUPS
from gpunet.communities.summaries import SURE, block_means
from gpunet.readers.node_values import node_values

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SIZES = 20


@dataclass(frozen=True, eq=False, repr=False)
class Communities:
    """The groups of a network. Printing it gives a short report.

    Attributes
    ----------
    k : int
        The number of groups. It is 1 if there is no evidence of any.
    labels : numpy.ndarray
        Each node's likeliest group, from 0 for the largest to ``k - 1``: (n,).
    probabilities : numpy.ndarray
        The chance that each node is in each group, given that there are `k`: (n, k).
    block_means : numpy.ndarray
        The mean weight within and between the groups: (k, k). Absent edges count as 0, and
        unobserved pairs are left out. It is NaN where that leaves no pair.
    modularity : float
        Newman's weighted modularity, less that of the negative weights if there are any.
    graded : bool
        Whether the groups only cut a continuum, as on a ring or a map.
    other_k : tuple of int
        The other numbers of groups that the data support, such as grades beside classes.
    nodes : sequence
        The nodes in the order of `labels`: a NetworkX graph's own, the names that were read, or
        the numbers of an array's rows.
    weights : numpy.ndarray or scipy.sparse.csr_array
        The matrix in which they were found, with a zero diagonal.
    membership : dict
        Each node's group, for ``pandas.Series`` or ``networkx.set_node_attributes``.
    groups : list of set
        The nodes of each group, as the functions of ``networkx.community`` take them.
    sizes : numpy.ndarray
        The number of nodes in each group.

    See Also
    --------
    find_communities : Finds them, and has examples.
    """

    labels: Integers
    probabilities: Floats
    block_means: Floats
    modularity: float
    graded: bool
    other_k: tuple[int, ...]
    nodes: Sequence[Hashable]
    weights: Any

    @property
    def k(self) -> int:
        """The number of groups."""
        return int(self.probabilities.shape[1])

    @property
    def sizes(self) -> Integers:
        """The number of nodes in each group."""
        return np.bincount(self.labels)

    @property
    def membership(self) -> dict[Hashable, int]:
        """Each node's group."""
        return dict(zip(self.nodes, self.labels.tolist(), strict=True))

    @property
    def groups(self) -> list[set[Hashable]]:
        """The nodes of each group."""
        return [
            {self.nodes[i] for i in np.flatnonzero(self.labels == g).tolist()}
            for g in range(self.k)
        ]

    def plot(self, attribute: Any = None) -> "Figure":
        """Draw the weights in blocks, beside the network.

        Parameters
        ----------
        attribute : vector, mapping or pandas.Series, optional
            Texts or numbers to colour the nodes by, in place of their groups: in the order of
            `nodes`, or by node.

        Returns
        -------
        matplotlib.figure.Figure
            To show in a notebook, or to save with its ``savefig``.
        """
        from gpunet.communities.plot import draw_communities

        values = None if attribute is None else node_values(attribute, self.nodes)
        return draw_communities(self.weights, self.probabilities, self.nodes, self.headline, values)

    def facts(self) -> dict[str, Any]:
        """The findings on the groups as a whole, ready for JSON."""
        return {
            "k": self.k,
            "sizes": self.sizes.tolist(),
            "block_means": np.ma.masked_invalid(self.block_means).tolist(),
            "modularity": self.modularity,
            "graded": self.graded,
            "other_k": list(self.other_k),
        }

    @property
    def headline(self) -> str:
        """The finding in a few words."""
        if self.k == 1:
            return f"One group of {counted(len(self.labels), 'node')}"
        kind = ", which only cut a continuum" if self.graded else ""
        return f"{self.k} groups among {len(self.labels):,} nodes{kind}"

    @property
    def within_and_between(self) -> Floats:
        """The mean weight of the pairs in one group, and of those in two."""
        return block_means(self.weights, self.labels, np.eye(self.k, dtype=bool))

    @property
    def listed_sizes(self) -> str:
        """The sizes of the largest groups, as text."""
        sizes = [f"{size:,}" for size in self.sizes[:_MOST_SIZES]]
        return ", ".join(sizes + ["…"] * (self.k > _MOST_SIZES))

    def __repr__(self) -> str:
        if self.k == 1:
            return f"{self.headline}."
        within, between = self.within_and_between
        unsure = int(np.sum(self.probabilities.max(axis=1) < SURE))
        rows = {
            "Sizes": self.listed_sizes,
            "Mean weight": f"{within:.3g} within groups, {between:.3g} between",
            "Modularity": f"{self.modularity:.3f}",
            "Unsure": f"{counted(unsure, 'node')} with a probability under {SURE}",
            "Also supported": ", ".join(f"k = {k}" for k in self.other_k),
            "Limit": f"at most {MOST_GROUPS} groups are sought" * (self.k > 0.9 * MOST_GROUPS),
        }
        lines = [
            textwrap.fill(text, 96, initial_indent=f"  {name:16}", subsequent_indent=" " * 18)
            for name, text in rows.items()
            if text
        ]
        return "\n".join([f"{self.headline}.", *lines])
