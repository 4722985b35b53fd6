"""Symmetric matrices with holes, which are the diagonal and the unobserved pairs.

A fit that leaves the holes out fills them with its own values. These classes do the steps of such
a fit that touch every pair, dense on any backend or sparse. All else is thin and on the host:
vectors are (batch, n), and factors are (batch, n, rank).
"""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.arrays import with_values
from gpunet.matrices.features import Feature
from gpunet.matrices.sparse_network import SparseNetwork
from gpunet.matrices.stack import Stack
from gpunet_backends import Array, Backend
from gpunet_backends.portable.dense import unfold


@dataclass(frozen=True)
class DenseHoled:
    """A batch of dense matrices."""

    backend: Backend
    entries: Array
    holes: Array
    """(batch, n, n) or (1, n, n), true at the holes."""

    @property
    def shape(self) -> tuple[int, int]:
        """(batch, n)."""
        return self.entries.shape[0], self.entries.shape[1]

    def observed(self) -> Floats:
        """How many of each row's entries are not holes."""
        xp = self.backend.xp
        return self.backend.to_host(xp.count_nonzero(~self.holes, axis=2))

    def times(self, factor: Floats) -> Floats:
        """The product with a factor."""
        return self.backend.to_host(self.entries @ self.backend.asarray(factor))

    def squared(self) -> Self:
        """The squares of the entries."""
        return replace(self, entries=self.entries * self.entries)

    def filled(self, left: Floats, right: Floats) -> Self:
        """With the entries of ``left @ right.T`` in the holes."""
        fit = self.backend.asarray(left) @ self.backend.asarray(right).mT
        return replace(self, entries=self.backend.xp.where(self.holes, fit, self.entries))

    def in_float32(self) -> Self:
        """For products with float32 factors."""
        return replace(self, entries=self.backend.xp.astype(self.entries, self.backend.xp.float32))

    def whole(self) -> Floats:
        """(batch, n, n) on the host."""
        return self.backend.to_host(self.entries)


@dataclass(frozen=True)
class SparseHoled:
    """The same for sparse matrices of n nodes, as the blocks of one. Its holes are stored."""

    n: int
    entries: Any
    holes: Any
    """(3, holes): the row and the column of each, and its place among the stored entries."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.entries.shape[0] // self.n, self.n

    def observed(self) -> Floats:
        return np.asarray(self.n - np.bincount(self.holes[0]).reshape(-1, self.n))

    def times(self, factor: Floats) -> Floats:
        return np.asarray(self.entries @ _end_to_end(factor)).reshape(factor.shape)

    def squared(self) -> Self:
        return replace(self, entries=with_values(self.entries, self.entries.data**2))

    def filled(self, left: Floats, right: Floats) -> Self:
        (i, j, places), data = self.holes, self.entries.data.copy()
        data[places] = np.einsum("hr,hr->h", _end_to_end(left)[i], _end_to_end(right)[j])
        return replace(self, entries=with_values(self.entries, data))

    def in_float32(self) -> Self:
        return replace(self, entries=self.entries.astype(np.float32))

    def whole(self) -> Floats:
        stored, whole = self.entries.tocoo(), np.zeros((self.entries.shape[0], self.n))
        whole[stored.row, stored.col % self.n] = stored.data
        return whole.reshape(-1, self.n, self.n)


def _end_to_end(factor: Floats) -> Floats:
    return factor.reshape(-1, factor.shape[2])


Holed: TypeAlias = DenseHoled | SparseHoled
Networks: TypeAlias = Stack | list[SparseNetwork]


def holed(networks: Networks, feature: Feature) -> Holed:
    """The matrices of a feature, up to its origin and unit, with 0 in the holes."""
    if isinstance(networks, list):
        from scipy.sparse import block_diag, diags_array

        blocks = block_diag([network.features(feature) for network in networks], "csr")
        entries = blocks + diags_array(np.full(blocks.shape[0], np.nan))
        places = np.flatnonzero(np.isnan(entries.data))
        rows = np.searchsorted(entries.indptr, places, side="right") - 1
        entries.data[places] = 0
        holes = np.array([rows, entries.indices[places], places])
        return SparseHoled(networks[0].n, entries, holes)
    backend, xp = networks.backend, networks.xp
    entries = unfold(backend, networks.features(feature))
    holes = xp.eye(networks.n, dtype=xp.bool, device=backend.device)[None, ...]
    if not networks.complete:
        holes = holes | xp.isnan(entries)
        entries = xp.where(holes, 0.0, entries)
    return DenseHoled(backend, entries, holes)
