"""Files that appear whole or not at all, with no locks, which shared file systems lack."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_UNFINISHED = ".gpunet-unfinished-"
_ABANDONED_AFTER = 24 * 3600


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` once it is complete and on the disk."""
    temporary = _beside(path)
    try:
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror or error}") from error
    finally:
        temporary.unlink(missing_ok=True)


def write(path: Path, contents: bytes) -> None:
    """Replace `path` in one step."""
    with replacing(path) as file:
        file.write(contents)


def write_first(path: Path, contents: bytes) -> None:
    """Make `path` and its folder in one step, unless another process gets there first.

    Renaming a folder fails where a full one stands. Unlike a hard link, that works everywhere.
    """
    temporary = _beside(path.parent)
    temporary.mkdir()
    try:
        write(temporary / path.name, contents)
        temporary.rename(path.parent)
    except OSError:
        if not path.exists():
            raise
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def remove_abandoned(folder: Path) -> None:
    """Delete what killed processes were writing. Newer files may belong to living ones."""
    for path in folder.glob(f"{_UNFINISHED}*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _ABANDONED_AFTER:
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def _beside(path: Path) -> Path:
    return path.with_name(_UNFINISHED + secrets.token_hex(8))
