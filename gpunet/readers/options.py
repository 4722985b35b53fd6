"""The user's options for reading an input, and the notes that reading it leaves."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from gpunet.readers.messages import CHOICES, option, quoted
from gpunet.readers.records import Record, numbered, own_names

T = TypeVar("T")


@dataclass(frozen=True)
class Notes:
    """What an input holds and the result does not, and what was done to its values."""

    ignored: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)


@dataclass
class Options:
    """The options of `read_network`, and the `notes` that become the network's summary.

    A reader sets the options that its file settles, such as the delimiter, so give it no copy.

    The last few are for inputs other than networks. If `rectangular`, a stored matrix need not be
    square. With `stacked_headers`, full rows above the header of a table of zeros and ones are no
    titles. `split` takes the place of the usual rules for delimited text.
    """

    columns: Sequence[str | int] | None = None
    weight: str | int | None = None
    nodes: Any = None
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
    stacked_headers: bool = False
    split: "Callable[[str], Record] | None" = None
    notes: Notes = field(default_factory=Notes)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        if self.directed and self.symmetrize:
            raise ValueError(
                f"{option('directed', True)} keeps what {option('symmetrize', self.symmetrize)} "
                "removes: give only one of them"
            )
        if self.columns is not None and (isinstance(self.columns, str) or len(self.columns) != 2):
            raise ValueError("columns must be a pair: the source column and the target column")
        if self.delimiter is not None and not (
            len(self.delimiter) == 1 and self.delimiter.isascii() and self.delimiter not in '"\r\n'
        ):
            raise ValueError(f"the delimiter must be one ASCII character, not {self.delimiter!r}")
        if self.footer is not None and not (isinstance(self.footer, int) and self.footer >= 0):
            raise ValueError(f"footer must be a number of rows, not {self.footer!r}")
        if self.missing is not None and math.isinf(self.missing):
            raise ValueError(f"missing must be a finite number or NaN, not {self.missing}")

    @property
    def unweighted(self) -> bool:
        """Whether the user asked that each edge count 1."""
        return str(self.weight).lower() == "none" and self.weight is not None

    @property
    def picks_columns(self) -> bool:
        """Whether the user named columns, as only an edge list has."""
        return bool(self.columns) or not (self.weight is None or self.unweighted)


def choose_part(names: Sequence[str], kind: str, options: Options) -> str:
    """The one sheet, variable or graph, of those that could hold a network, that is to be read."""
    if not names:
        raise ValueError(f"there is no {kind} that could hold a network")
    if options.part is None and len(names) > 1:
        raise ValueError(
            f"more than one {kind} could hold the network ({quoted(names, 50)}): "
            f"choose with {option('part')}, or by its number from 1"
        )
    chosen = names[0] if options.part is None else str(options.part)
    if chosen not in names and chosen.isdecimal() and 1 <= int(chosen) <= len(names):
        chosen = names[int(chosen) - 1]
    if chosen not in names:
        raise ValueError(f"there is no {kind} {chosen!r}: choose from {quoted(names, 50)}")
    if others := [name for name in names if name != chosen]:
        options.notes.ignored.append(f"{kind} {quoted(others)}")
    return chosen


def choose_among(parts: Sequence[tuple[str, T]], kind: str, options: Options) -> T:
    """The same for parts whose names may be blank or repeated. A lone one needs no choice."""
    if len(parts) == 1:
        return parts[0][1]
    names = own_names([name for name, _ in parts], numbered(len(parts)))
    return parts[names.index(choose_part(names, kind, options))][1]
