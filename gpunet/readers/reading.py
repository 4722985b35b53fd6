"""One act of reading: the user's options, and the record of what was ignored or changed."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

CHOICES = {
    "symmetrize": ("mean", "sum", "max", "min"),
    "duplicates": ("sum", "mean", "max", "min", "first", "last"),
    "layout": ("edges", "matrix"),
    "decimal": ("point", "comma"),
}


@dataclass
class Reading:
    """The options of `read_network`, and the lists that become the network's summary.

    `rectangular` is for bipartite networks: a stored matrix then need not be square.
    """

    columns: Sequence[str | int] | None = None
    weight: str | int | None = None
    nodes: str | os.PathLike[str] | Iterable[object] | None = None
    directed: bool = False
    symmetrize: str | None = None
    duplicates: str | None = None
    missing: float | None = None
    layout: str | None = None
    header: bool | None = None
    footer: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    part: str | None = None
    rectangular: bool = False
    ignored: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for option, choices in CHOICES.items():
            if (value := getattr(self, option)) not in (None, *choices):
                raise ValueError(f"{option} must be one of {', '.join(choices)}, not {value!r}")
        if self.directed and self.symmetrize:
            raise ValueError("--directed keeps what --symmetrize removes: give only one of them")
        if self.columns is not None and (isinstance(self.columns, str) or len(self.columns) != 2):
            raise ValueError("columns must be a pair: the source column and the target column")
        if self.delimiter is not None and not (
            len(self.delimiter) == 1 and self.delimiter.isascii() and self.delimiter not in '"\r\n'
        ):
            raise ValueError(f"the delimiter must be one ASCII character, not {self.delimiter!r}")
        if self.footer is not None and not (isinstance(self.footer, int) and self.footer >= 0):
            raise ValueError(f"footer must be a number of rows, not {self.footer!r}")
        if self.missing is not None and not math.isfinite(self.missing):
            raise ValueError(f"missing must be a finite number, not {self.missing}")

    @property
    def unweighted(self) -> bool:
        """Whether the user asked that each edge count 1."""
        return str(self.weight).lower() == "none" and self.weight is not None

    @property
    def picks_columns(self) -> bool:
        """Whether the user named columns, as only an edge list has."""
        return bool(self.columns) or not (self.weight is None or self.unweighted)


def option(name: str, value: str | None = None) -> str:
    """An option as a message offers it: with a value, or else with all of its choices."""
    return f"--{name} {value or '|'.join(CHOICES[name])}"


def quoted(texts: Sequence[str], most: int = 4) -> str:
    """The first few of the user's texts, safe to print and short enough for one line."""
    shown = [repr(text if len(text) <= 40 else f"{text[:37]}...") for text in texts[:most]]
    return ", ".join(shown) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def choose_part(names: Sequence[str], kind: str, reading: Reading) -> str:
    """The one sheet or variable, of those that could hold a network, that is to be read."""
    if not names:
        raise ValueError(f"there is no {kind} that could hold a network")
    if reading.part is None and len(names) > 1:
        raise ValueError(
            f"more than one {kind} could hold the network ({quoted(names, 12)}): "
            f"choose with {option('part', 'NAME')}"
        )
    chosen = names[0] if reading.part is None else reading.part
    if chosen not in names:
        raise ValueError(f"there is no {kind} {chosen!r}: choose from {quoted(names, 12)}")
    if others := [name for name in names if name != chosen]:
        reading.ignored.append(f"{kind} {quoted(others)}")
    return chosen


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one line that says so."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        detail = str(error).partition("\n")[0][:120] or type(error).__name__
        raise ValueError(
            f"not a readable {kind} file, perhaps cut short or damaged ({detail}): "
            "save or download it again"
        ) from error
