"""Millions of names numbered and sorted, as by Arrow's ``dictionary_encode`` and its sort.

With a million distinct strings, Arrow waits on memory for each in turn. Here each becomes a 64-bit
hash, and the hashes are numbered in a loop short enough for many lookups to be under way at once.
A last pass compares each string with the first that had its hash, so a collision cannot pass.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy import uint64 as word

from gpunet.readers.cells import Cells, buffers, from_integers, one_array
from gpunet.readers.compiled.words import as_words, leading
from gpunet.readers.threads import in_parts
from gpunet_backends.cpu.jit import kernel

_ODD = word(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, which spreads bits well.
_BATCH = 1024


def encode(cells: Cells) -> tuple[Any, Any] | None:
    """Each cell's index among the distinct cells, and those; None if two have one hash."""
    hashes, indices = np.empty(len(cells), word), np.empty(len(cells), np.int32)
    in_parts(lambda part: _hash(*_as_words(cells[part]), hashes[part]), len(cells))

    firsts = _numbered(hashes, indices)

    def first_in(part: slice) -> Any:
        low, high = np.searchsorted(firsts, np.array([part.start, part.stop], np.int32))
        return one_array(cells[part]).take(from_integers(firsts[low:high] - np.int32(part.start)))

    distinct = pa.concat_arrays(in_parts(first_in, len(cells)))
    dictionary = _as_words(pa.chunked_array([distinct]))

    def is_right(part: slice) -> bool:
        return _same(*_as_words(cells[part]), indices[part], indices[part].copy(), *dictionary)

    return (indices, distinct) if all(in_parts(is_right, len(cells))) else None


def sorting_order(strings: Any) -> Any:
    """Arrow's ``array_sort_indices``, which is left only the strings that start alike."""
    starts, words = _as_words(pa.chunked_array([strings]))
    least, most = (end.encode() for end in pc.min_max(strings).as_py().values())
    shared = next((at for at, char in enumerate(least) if char != most[at]), len(least))
    # The eight bytes after those that all share, as a number that sorts as they do.
    unused = (8 * np.maximum(8 + shared - np.diff(starts), 0)).astype(word)
    keys = words[starts[:-1] + shared].byteswap() >> unused << unused
    order = np.argsort(keys).astype(np.int32)
    same = np.diff(keys[order]) == 0
    tied = np.append(same, False) | np.append(False, same)
    if tied.any():
        among = order[tied]
        order[tied] = among[
            np.from_dlpack(pc.array_sort_indices(strings.take(from_integers(among))))
        ]
    return order


def _numbered(hashes: Any, indices: Any) -> Any:
    """Fill `indices` with the number of each hash, and return where each number first appears."""
    firsts = np.empty(len(hashes), np.int32)
    done, count, bits = 0, 0, 19
    while done < len(hashes):  # Each round has a larger table than the one that filled up.
        slots, known = np.zeros(1 << bits, np.int32), np.empty(1 << (bits - 1), word)
        known[1 : count + 1] = hashes[firsts[:count]]
        done, count = _number(hashes, done, count, word(64 - bits), slots, known, firsts, indices)
        bits += 3
    return firsts[:count]


def _as_words(cells: Cells) -> tuple[Any, Any]:
    """Where the strings start, and their words."""
    starts, chars = buffers(one_array(cells))
    return starts, as_words(np.append(chars, np.zeros(8, np.uint8)))


@kernel
def _hash(starts: Any, words: Any, hashes: Any) -> None:
    for cell in range(len(hashes)):
        start, stop = starts[cell], starts[cell + 1]
        value = word(stop - start) * _ODD
        for place in range(start, stop, 8):
            value = (value ^ leading(words[word(place)], stop - place)) * _ODD
            value = (value ^ (value >> word(32))) * _ODD
            value ^= value >> word(32)
        hashes[cell] = value


@kernel
def _number(
    hashes: Any, start: int, count: int, shift: Any, slots: Any, known: Any, firsts: Any, out: Any
) -> tuple[Any, int]:
    """Number hashes from `start` until `known` is full: the cell reached, and the count by then.

    `slots` is an empty table for linear probing. It will hold indices of `known`, from 1.
    """
    mask = word(len(slots) - 1)
    for number in range(1, count + 1):
        slot = known[number] >> shift
        while slots[slot]:
            slot = (slot + word(1)) & mask
        slots[slot] = number
    for batch in range(start, len(hashes), _BATCH):
        stop = min(batch + _BATCH, len(hashes))
        # Try the first slot for the whole batch without a branch, which also fills the cache.
        for cell in range(word(batch), word(stop)):
            out[cell] = slots[hashes[cell] >> shift]
        for cell in range(word(batch), word(stop)):
            out[cell] *= known[word(out[cell])] == hashes[cell]
        for cell in range(word(batch), word(stop)):
            if not out[cell]:
                slot = hashes[cell] >> shift
                while slots[slot] and known[word(slots[slot])] != hashes[cell]:
                    slot = (slot + word(1)) & mask
                if not slots[slot]:
                    if count + 1 == len(known):
                        return np.int64(cell), count
                    firsts[count] = cell
                    count += 1
                    slots[slot], known[count] = count, hashes[cell]
                out[cell] = slots[slot]
            out[cell] -= 1
    return len(hashes), count


@kernel
def _same(
    starts: Any, words: Any, indices: Any, theirs: Any, their_starts: Any, their_words: Any
) -> bool:
    """Whether each string equals the one that its index points to. `theirs` is room to work."""
    # Two loops, so that neither waits for one read from memory before it can ask for the next.
    for cell in range(len(indices)):
        theirs[cell] = their_starts[word(indices[cell])]
        if their_starts[word(indices[cell] + 1)] - theirs[cell] != starts[cell + 1] - starts[cell]:
            return False
    differ = word(0)
    for cell in range(len(indices)):
        start, length = starts[cell], starts[cell + 1] - starts[cell]
        for at in range(0, length, 8):
            unequal = words[word(start + at)] ^ their_words[word(theirs[cell] + at)]
            differ |= leading(unequal, length - at)
    return not differ
