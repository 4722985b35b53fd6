"""Gatherings that exchange their members, and how often each pair of individuals is in one.

Each sighting has a *slot*. Gathering g owns the slots from ``starts[g]`` up to ``starts[g + 1]``,
at least one, and `members` says who is in each slot. Nobody has two slots in one gathering.

A *round* gives each gathering a mate, which may be itself, and each slot a random word. Of two
mates, the earlier is never the larger. A slot is *free* if its member is not in the mate too. Say
that the earlier has a free slots and the later b. Number t of the a then faces number
(t + s) mod b of the b, where s comes from the word of the later's first slot. The two exchange
their members with chance b / (a + b), by the word of the former.

A round frees no slot and binds none, so doing it twice restores the members. It therefore leaves
the uniform law as it is, and a chain of rounds is undone by the same rounds in reverse.
"""

from typing import Any

from gpunet_backends.backend import Array, Backend, primitive
from gpunet_backends.portable.dense import fold
from gpunet_backends.portable.philox import Stream, words_from


@primitive
def regroup(
    backend: Backend, members: Array, starts: Array, mates: Array, stream: Stream, replicates: Array
) -> Array:
    """The members after each replicate's chain: (replicates, slots) int32.

    `members` and `mates`, which is (rounds, gatherings), are int32, and `starts` is int64. Each
    round takes the next of the replicate's words, as many as the slots, rounded up to four.
    """
    xp, count, slots = backend.xp, replicates.shape[0], members.shape[0]
    own, n = _gathering_of_slots(backend, starts, slots), int(xp.max(members)) + 1
    chain = xp.arange(count, dtype=xp.int64, device=backend.device)[:, None]
    # All the chains lie end to end, as if they were the gatherings of one.
    first, stop = (_flat(xp, chain * slots + xp.take(starts, own + end)) for end in (0, 1))
    held = _flat(xp, xp.astype(members, xp.int64) + 0 * chain)
    places = xp.arange(count * slots, dtype=xp.int64, device=backend.device)
    for t in range(mates.shape[0] if count else 0):
        words = _flat(xp, words_from(backend, stream, replicates, t * -(-slots // 4), slots))
        mate = xp.take(xp.astype(mates[t, :], xp.int64), own)
        theirs = _flat(xp, chain * slots + xp.take(starts, mate))
        free = ~_among(xp, theirs * n + held, xp.sort(first * n + held))
        before = xp.cumulative_sum(xp.astype(free, xp.int64), include_initial=True)
        ours = xp.take(before, stop) - xp.take(before, first)
        other, is_earlier = xp.take(ours, theirs), first < theirs
        b = xp.clip(xp.maximum(ours, other), 1, None)
        shift = (xp.take(words, xp.maximum(first, theirs)) * b) >> 32
        number = (before[:-1] - xp.take(before, first) + xp.where(is_earlier, shift, b - shift)) % b
        faces = free & (number < other)
        facing = xp.searchsorted(before, xp.take(before, theirs) + number, side="right") - 1
        facing = xp.where(faces, facing, places)
        chance = xp.take(words, xp.minimum(places, facing))
        held = xp.where((chance * (ours + other)) >> 32 < b, xp.take(held, facing), held)
    return xp.reshape(xp.astype(held, xp.int32), (count, slots))


@primitive
def count_meetings(backend: Backend, n: int, members: Array, starts: Array) -> Array:
    """The gatherings that each pair shares: (batch, slots) int32 -> (batch, pairs) float64."""
    xp, (count, slots), gatherings = backend.xp, members.shape, starts.shape[0] - 1
    origin = gatherings * n * xp.arange(count, dtype=xp.int64, device=backend.device)[:, None]
    seen = origin + n * _gathering_of_slots(backend, starts, slots) + xp.astype(members, xp.int64)
    seen = xp.sort(_flat(xp, seen))
    meetings = xp.zeros((count, n, n), dtype=xp.float64, device=backend.device)
    step = max(1, backend.batch_bytes() // (48 * n * count))
    for start in range(0, gatherings, step):
        stop = min(start + step, gatherings)
        cells = origin + xp.arange(start * n, stop * n, dtype=xp.int64, device=backend.device)
        table = xp.astype(_among(xp, _flat(xp, cells), seen), xp.float64)
        table = xp.reshape(table, (count, stop - start, n))
        meetings += xp.matrix_transpose(table) @ table
    return fold(backend, meetings)[0]


def _gathering_of_slots(backend: Backend, starts: Array, slots: int) -> Array:
    xp = backend.xp
    places = xp.arange(slots, dtype=xp.int64, device=backend.device)
    return xp.astype(xp.searchsorted(starts, places, side="right"), xp.int64) - 1


def _among(xp: Any, keys: Array, ordered: Array) -> Array:
    """Whether each key is one of those, which are in rising order."""
    at = xp.clip(xp.searchsorted(ordered, keys), None, ordered.shape[0] - 1)
    return xp.take(ordered, at) == keys


def _flat(xp: Any, x: Array) -> Array:
    return xp.reshape(x, (-1,))
