"""From a file to its bytes, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from gpunet.readers.messages import parsing
from gpunet.readers.sizes import LIMITS, check_size

_COMPRESSIONS: dict[bytes, tuple[str, Callable[[Any], Any]]] = {
    rb"\x1f\x8b": ("gzip", gzip.open),
    rb"BZh\d(1AY|\x17r)": ("bzip2", bz2.open),
    rb"\xfd7zXZ": ("xz", lzma.open),
}
_IN_MEMORY = 1 << 25  # Bytes. What unpacks to more waits in a temporary file.
_READ_AHEAD = 1 << 17


def opened(source: str | os.PathLike[str] | IO[bytes]) -> IO[bytes]:
    """The contents of a file or a pipe, unpacked if need be, ready to be read more than once."""
    file = Path(source).expanduser().open("rb") if isinstance(source, str | os.PathLike) else source
    if not file.seekable():
        file = unpacked(file, "text")
    start = file.read(8)
    file.seek(0)
    for signature, (kind, decompressed) in _COMPRESSIONS.items():
        if re.match(signature, start):
            with file:
                return unpacked(decompressed(file), kind, file)
    return file


def unpacked(stream: IO[bytes], kind: str, packed: IO[bytes] | None = None) -> IO[bytes]:
    """All of a stream, unless it runs past the limit on size.

    If it comes from a `packed` file, and swells so fast that it may, it is measured before it
    fills the disk.
    """
    with ExitStack() as on_failure, stream:
        contents = on_failure.enter_context(SpooledTemporaryFile(_IN_MEMORY))
        for block in _blocks(stream, kind, 0):
            contents.write(block)
            if packed and (done := contents.tell()) >= _IN_MEMORY and _may_overflow(done, packed):
                deque(_blocks(stream, kind, done), maxlen=0)
                stream.seek(done)
                packed = None
        on_failure.pop_all()
    contents.seek(0)
    return contents


def _blocks(stream: IO[bytes], kind: str, size: int) -> Iterator[bytes]:
    """The rest of a stream that has given `size` bytes, within the limit."""
    with parsing(kind):
        while block := stream.read(1 << 22):
            check_size(size := size + len(block), "bytes of text")
            yield block


def _may_overflow(done: int, packed: IO[bytes]) -> bool:
    """Whether, at the rate so far, the whole would unpack to over half of the limit."""
    used, whole = packed.tell(), packed.seek(0, io.SEEK_END)
    packed.seek(used)
    # A decompressor reads ahead, and a small file may be used up with most of it still to come.
    return 2 * done * whole > LIMITS["bytes of text"] * (used - _READ_AHEAD)


def within_limit(file: IO[bytes]) -> IO[bytes]:
    """The file at its start, unless it is too long to be read as text."""
    check_size(file.seek(0, io.SEEK_END), "bytes of text")
    file.seek(0)
    return file


def as_text(data: bytes) -> str:
    """Bytes in UTF-8, UTF-16 or Windows-1252, decoded."""
    from bs4.dammit import UnicodeDammit

    if not data.lstrip(b"\xef\xbb\xbf\xfe\xff"):
        return ""  # The library would log this as a failure.
    encodings = ["utf-8", "windows-1252", "latin-1"]
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def decoded(file: IO[bytes]) -> str:
    """The text of a file, with every line ended by a newline."""
    text = as_text(within_limit(file).read())
    if not text or text.isspace():
        raise ValueError("the file is empty")
    if "\0" in text or re.search(r"[\x01-\x08\x0e-\x19]", text[:10_000]):
        raise ValueError(
            "this is a binary file in no format that gpunet reads, or text with NULs in it: "
            "save the network as CSV in UTF-8, GraphML, .xlsx or .npy"
        )
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    return text if text.endswith("\n") else text + "\n"


def lines_of(text: str) -> Iterator[str]:
    """The lines of decoded text, one at a time, since most callers want only the first few."""
    return (line[0] for line in re.finditer(r".*\n", text))
