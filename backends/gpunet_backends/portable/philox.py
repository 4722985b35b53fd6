"""Random words as a pure function of (seed, stream, replicate, place), by Philox4x32-10.

The generator is that of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as
1, 2, 3". The key is the seed, and words 4b to 4b + 3 of a replicate come from the counter
(replicate's low half, b, replicate's high half, stream). With b in that slot, four of the twenty
multiplications are the same for a whole replicate, and compilers lift them out of the loop.

Replicate numbers are stored as uint64, and words as uint32. PyTorch has no arithmetic on either, so
portable code casts them to int64 first. Casts and products then wrap around, which keeps the bits,
and a mask follows each right shift of a number that may have become negative.
"""

from typing import NamedTuple

from gpunet_backends.backend import Array, Backend, primitive

MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
ROUNDS = 10
_LOW = 0xFFFFFFFF


class Stream(NamedTuple):
    """One of the 2**32 independent streams of a 64-bit seed."""

    seed: int
    number: int


def round_keys(seed: int) -> list[tuple[int, int]]:
    """The two key words of each round."""
    return [
        ((seed + r * KEY_STEPS[0]) & _LOW, ((seed >> 32) + r * KEY_STEPS[1]) & _LOW)
        for r in range(ROUNDS)
    ]


def philox(c0: Array, c1: Array, c2: Array, c3: Array, seed: int) -> tuple[Array, ...]:
    """The four words of a counter. Words are held in 64 bits, which is room for their products."""
    for k0, k1 in round_keys(seed):
        a, b = c0 * MULTIPLIERS[0], c2 * MULTIPLIERS[1]
        c0, c1, c2, c3 = _high(b) ^ c1 ^ k0, b & _LOW, _high(a) ^ c3 ^ k1, a & _LOW
    return c0, c1, c2, c3


def _high(x: Array) -> Array:
    return (x >> 32) & _LOW


def replicate_numbers(backend: Backend, replicates: range) -> Array:
    """Consecutive numbers below 2**64 as uint64, made on the device."""
    xp, start = backend.xp, replicates.start
    numbers = xp.arange(len(replicates), dtype=xp.int64, device=backend.device)
    return xp.astype(numbers + (start if start < 2**63 else start - 2**64), xp.uint64)


@primitive
def random_words(backend: Backend, stream: Stream, replicates: Array, count: int) -> Array:
    """The first `count` words of each of the uint64 `replicates`: (replicates, count) uint32."""
    return backend.xp.astype(words_from(backend, stream, replicates, 0, count), backend.xp.uint32)


def words_from(
    backend: Backend, stream: Stream, replicates: Array, block: int, count: int
) -> Array:
    """`count` words of each replicate, from word 4 · `block` on: (replicates, count) int64."""
    xp = backend.xp
    blocks = block + xp.arange(-(-count // 4), dtype=xp.int64, device=backend.device)
    replicate = xp.astype(replicates, xp.int64)[:, None]
    words = philox(replicate & _LOW, blocks, _high(replicate), stream.number, stream.seed)
    flat = xp.reshape(xp.stack(words, axis=-1), (replicates.shape[0], 4 * blocks.shape[0]))
    return flat[:, :count]


def int64_words(backend: Backend, stream: Stream, replicates: Array, count: int) -> Array:
    """`random_words` as int64, on which every library has arithmetic."""
    return backend.xp.astype(random_words(backend, stream, replicates, count), backend.xp.int64)
