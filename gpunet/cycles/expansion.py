"""A sum over simple cycles as a signed sum over closed walks of every shape.

Möbius inversion over the partitions of a cycle's k vertices removes the demand that they be
distinct. Merging the vertices of each part leaves a multigraph, whose sum runs over all placings
of its vertices and can therefore be contracted like a product of matrices.
"""

import functools
import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

Walk: TypeAlias = tuple[int, ...]
"""A closed walk, its vertices numbered by first visit: a partition of the cycle's vertices."""


class Quotient(NamedTuple):
    """One term of the sum over directed, rooted cycles, which meets each cycle 2k times."""

    coefficient: int
    edges: tuple[tuple[int, int], ...]


def cycle_count(n: int, k: int) -> int:
    """The number of simple k-cycles on n nodes: (k − 1)!/2 · C(n, k)."""
    return math.perm(n, k) // (2 * k)


@functools.cache
def quotients(k: int) -> tuple[Quotient, ...]:
    """The distinct multigraphs of a k-cycle. Those with a loop vanish, as the diagonal is zero."""
    found, seen = [], set[Walk]()
    for walk in _walks((0,), k):
        if walk not in seen:
            edges = sorted(map(_edge, walk, (*walk[1:], 0)))
            # Two walks have the same multigraph just when each is an Euler tour of the other's.
            alike = {_renumbered(t) for start in set(walk) for t in _tours((start,), edges)}
            seen |= alike
            found.append(Quotient(len(alike) * _moebius(walk), tuple(edges)))
    return tuple(found)


def _walks(start: Walk, k: int) -> Iterator[Walk]:
    if len(start) < k:
        for vertex in set(range(max(start) + 2)) - {start[-1]}:
            yield from _walks((*start, vertex), k)
    elif start[-1] != 0:
        yield start


def _tours(start: Walk, edges: list[tuple[int, int]]) -> Iterator[Walk]:
    if not edges:
        yield start[:-1]
    for edge in set(edges):
        if start[-1] in edge:
            rest = edges.copy()
            rest.remove(edge)
            yield from _tours((*start, sum(edge) - start[-1]), rest)


def _edge(u: int, v: int) -> tuple[int, int]:
    return min(u, v), max(u, v)


def _renumbered(walk: Walk) -> Walk:
    return tuple(map(list(dict.fromkeys(walk)).index, walk))


def _moebius(walk: Walk) -> int:
    return math.prod(math.prod(range(-1, -size, -1)) for size in Counter(walk).values())
