"""How many of a replicate's random words fall below their cuts."""

from gpunet_backends.backend import Array, Backend, primitive
from gpunet_backends.memory import in_parts
from gpunet_backends.portable.philox import Stream, int64_words

CUT_RANGE = 2**31
"""Cuts meet a word's upper 31 bits, so that uint32 holds both "never" (0) and "always" (this)."""


@primitive
def below_cuts(backend: Backend, stream: Stream, replicates: Array, cuts: Array) -> Array:
    """For each row of `cuts`, whether word i is below cut i: (3, replicates, words) bool.

    `cuts` is (3, words) uint32, and the number of words is a multiple of four.
    """
    xp, words = backend.xp, int64_words(backend, stream, replicates, cuts.shape[1])
    return words < 2 * xp.astype(cuts, xp.int64)[:, None, :]


@primitive
def tally_words(backend: Backend, stream: Stream, replicates: Array, cuts: Array) -> Array:
    """Count the words that are below each row of such `cuts`: (3, replicates) uint32."""
    xp = backend.xp

    def tallies_of(part: Array) -> Array:
        return xp.count_nonzero(below_cuts(backend, stream, part, cuts), axis=-1).mT

    return xp.astype(in_parts(backend, tallies_of, replicates, 32 * cuts.shape[1]).mT, xp.uint32)
