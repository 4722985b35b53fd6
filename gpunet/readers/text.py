"""From a file to its bytes, and from bytes to text."""

import gzip
import io
import mmap
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import IO, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpunet.readers.compiled import is_large
from gpunet.readers.reading import parsing
from gpunet.readers.sizes import LIMITS, check_size
from gpunet.readers.threads import in_threads

R = TypeVar("R")
Bytes: TypeAlias = NDArray[np.uint8]

_LINE = re.compile(rb"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
_BLOCK = 1 << 20
_ROW = 20  # Bytes in a usual row of an edge list.


@dataclass(frozen=True)
class Text:
    """UTF-8 text from byte `start` of `data`, with its own line endings.

    Copying or decoding a large file takes about as long as parsing it. So the readers look at its
    first lines, hand Arrow its bytes, and take the whole as a `str` only to rewrite it. In every
    `str` that it gives, each line ends with a plain newline.
    """

    data: bytes | mmap.mmap
    start: int = 0

    @classmethod
    def of(cls, string: str) -> Self:
        """The text of a string."""
        return cls(string.encode())

    def __str__(self) -> str:
        return _string(self.chars)

    def __contains__(self, part: str) -> bool:
        """Quick for one character, and far slower for more."""
        return self.data.find(part.encode(), self.start) >= 0

    @property
    def chars(self) -> Bytes:
        """The bytes, not copied."""
        return np.frombuffer(self.data, np.uint8)[self.start :]

    @property
    def is_large(self) -> bool:
        """Whether the text repays threads and kernels."""
        return is_large(len(self.chars) // _ROW)

    @cached_property
    def head(self) -> str:
        """The first megabyte."""
        return _string(self.chars[:_BLOCK])

    def lines(self) -> Iterator[str]:
        """The lines, one at a time."""
        lines = _LINE.finditer(self.data, self.start)
        return (line[0].rstrip(b"\r\n").decode() + "\n" for line in lines)

    def below(self, count: int) -> Self:
        """The text without its first `count` lines."""
        lines = islice(_LINE.finditer(self.data, self.start), count)
        return replace(self, start=max((line.end() for line in lines), default=self.start))

    def by_blocks(self, work: Callable[[Bytes], R]) -> list[R]:
        """The result of `work` on each block of whole lines. A block fits in a core's cache."""
        cuts = [self.start]
        while cuts[-1] < len(self.data):
            cuts.append(self.data.find(b"\n", cuts[-1] + _BLOCK) + 1 or len(self.data))
        blocks = [self.chars[a - self.start : b - self.start] for a, b in pairwise(cuts)]
        return in_threads(work, blocks, len(self.chars) // _ROW)


def opened(path: Path) -> IO[bytes]:
    """The contents of a file or a pipe, unzipped if need be, ready to be read more than once."""
    file: IO[bytes] = path.open("rb")
    if not file.seekable():
        file = _in_memory(file, "text")
    magic = file.read(2)
    file.seek(0)
    if magic != b"\x1f\x8b":
        return file
    with file:
        return _in_memory(gzip.open(file), "gzip")


def decoded(file: IO[bytes]) -> Text:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    size = file.seek(0, io.SEEK_END)
    check_size(size, "bytes of text")
    file.seek(0)
    if size > _BLOCK and not isinstance(file, io.BytesIO):
        text = Text(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    else:
        text = Text(file.read())
    if re.fullmatch(rb"[\xef\xbb\xbf\xfe\xff \t\r\n]*+", text.data):
        raise ValueError("the file is empty")
    if text.chars.max() > 127:  # ASCII is UTF-8 as it stands.
        from bs4.dammit import UnicodeDammit

        encodings = ["utf-8", "windows-1252", "latin-1"]
        text = Text.of(UnicodeDammit(text.data[:], user_encodings=encodings).unicode_markup or "")
    if "\0" in text or re.search(r"[\x01-\x08\x0e-\x19]", text.head[:10_000]):
        raise ValueError(
            "this is a binary file in no format that gpunet reads, or text with NULs in it: "
            "save the network as CSV in UTF-8, GraphML, .xlsx or .npy"
        )
    return text


def _string(chars: Bytes) -> str:
    string = str(chars.data, errors="ignore")  # The head may end inside a character.
    if "\r" in string:
        string = string.replace("\r\n", "\n").replace("\r", "\n")
    return string if string.endswith("\n") else string + "\n"


def _in_memory(stream: gzip.GzipFile | IO[bytes], kind: str) -> IO[bytes]:
    contents = io.BytesIO()
    with parsing(kind), stream:
        while contents.tell() <= LIMITS["bytes of text"] and (block := stream.read(1 << 24)):
            contents.write(block)
    check_size(contents.tell(), "bytes of text")
    contents.seek(0)
    return contents
