"""Networks of association, from who was seen with whom."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from gpunet._core.text import counted, unknown
from gpunet.raw.gatherings import INDICES, Gatherings
from gpunet.raw.regroupings import Regroupings
from gpunet.raw.sighting_tables import Sightings, as_a_list, from_table
from gpunet.raw.tables import load_table, reading_options
from gpunet.readers.messages import naming, option
from gpunet.readers.network import Network
from gpunet.readers.options import Options
from gpunet.readers.records import Matrix

ROWS = "gatherings", "individuals", "sightings"


def from_sightings(
    table: Any,
    index: Literal["sri", "hwi", "counts"] = "sri",
    strata: Any = None,
    *,
    rows: Literal["gatherings", "individuals", "sightings"] | None = None,
    gathering: str | int | Sequence[str | int] | None = None,
    individual: str | int | None = None,
    **reading: Any,
) -> Network:
    """Make a network of association from sightings, with the null that redraws them.

    Parameters
    ----------
    table : path, data frame, array or list
        Who was in each gathering, in any format that `read_network` takes. Either a table of
        gatherings by individuals, with 1 for present and 0 or a blank for absent, or a long list
        with a row for each sighting. A list of pairs is ``(gathering, individual)``.
    index : {"sri", "hwi", "counts"}, default "sri"
        The weight of two individuals who were in a and b gatherings, x of them together: the
        simple ratio x / (a + b − x), the half-weight index 2x / (a + b), or x itself.
    strata : str, list of str, or array, optional
        Days, sites or the like, which the null never moves a sighting out of. Give the names of
        one or more columns, or a label for each gathering of a table or each row of a list.
    rows : {"gatherings", "individuals", "sightings"}, optional
        What each row is. By default the labels decide. Where they say nothing, rows are gatherings,
        but a file with more columns than rows is refused.
    gathering : str, int, or list of these, optional
        In a long list, the columns that tell gatherings apart, by name or by number from 1.
    individual : str or int, optional
        In a long list, the column of individuals.
    **reading
        `nodes`, `header`, `footer`, `delimiter`, `decimal` and `part`, as for `read_network`.
        ``missing=0`` takes missing cells for absences. `weight` names a list's column that is 0
        where the individual was absent.

    Returns
    -------
    Network
        Its `null` redraws the sightings, and its summary says how the table was read. Individuals
        who were never seen are left out. To be counted twice in a gathering is to be there once.

    Raises
    ------
    ValueError
        If the layout is ambiguous, a cell is missing, or nobody was seen with anybody.

    See Also
    --------
    from_series : The same for time series.

    Notes
    -----
    The null is that all tables are equally likely which keep each gathering's size, and how often
    each individual was seen in each stratum. It is sampled by a Markov chain like the curveball
    algorithm, arranged so that a p-value is valid however slowly the chain mixes.

    The null takes gatherings for independent. Those who merely shared a place or a season are a
    group to it, unless that is a stratum.

    References
    ----------
    S. J. Cairns and S. J. Schwager, "A comparison of association indices", 1987.

    L. Bejder, D. Fletcher and S. Bräger, "A method for testing association patterns of social
    animals", 1998.

    J. Besag and P. Clifford, "Generalized Monte Carlo significance tests", 1989.

    Examples
    --------
    >>> import gpunet as gn
    >>> seen = [(1, "ann"), (1, "bo"), (2, "ann"), (2, "bo"), (2, "cy"), (3, "cy"), (3, "di")]
    >>> network = gn.from_sightings(seen)
    >>> network.weights[0].round(2)
    array([0.  , 1.  , 0.33, 0.  ])
    >>> network.null
    sightings redrawn among 3 gatherings
    >>> network.null.sample(network, 100, rng=0).shape
    (100, 4, 4)
    """
    if index not in INDICES:
        raise unknown("index", index, INDICES)
    if rows not in (None, *ROWS):
        raise unknown("kind of rows", str(rows), ROWS)
    if gathering is not None or individual is not None:
        if rows not in (None, "sightings"):
            raise ValueError(f"{option('rows', rows)} is for a table, which has no such columns")
        rows = "sightings"
    options = replace(reading_options(reading), layout="edges" if rows == "sightings" else None)
    options.stacked_headers = True
    with naming(table):
        record = load_table(table, options)
        if isinstance(record, Matrix) and rows == "sightings":
            raise ValueError(f"this is a matrix, and no list: give {option('rows', 'gatherings')}")
        if rows in (None, "sightings") and not isinstance(record, Matrix):
            from gpunet.raw.sighting_lists import from_list, is_list  # Arrow is slow to import.

            if rows or is_list(record):
                found = from_list(record, gathering, individual, strata, options)
                return _network(found, index, options)
        is_file = isinstance(table, str | os.PathLike)
        return _network(from_table(record, rows, strata, options, is_file=is_file), index, options)


def _network(found: Sightings, index: str, options: Options) -> Network:
    if np.bincount(found.gathering, minlength=1).max() < 2:
        raise ValueError(
            "no two individuals were ever in one gathering: give each its own cell or row. "
            + as_a_list()
        )
    is_seen = np.bincount(found.individual, minlength=len(found.nodes.names)) > 0
    nodes = found.nodes.keeping(is_seen, "individual", "never seen", options)
    data = Gatherings.of(found.gathering, (np.cumsum(is_seen) - 1)[found.individual], found.strata)
    count, strata = len(data.strata), len(np.unique(data.strata))
    if empty := len(found.strata) - count:
        options.notes.ignored.append(counted(empty, "empty gathering"))
    if strata == count:
        raise ValueError(
            "no stratum has two gatherings, so no sighting could have been elsewhere: give "
            + ("fewer strata" if count > 1 else "more than one gathering")
        )
    label = f"{INDICES[index].label}, from {count:,} gatherings {found.layout}"
    network = nodes.network(data.weights(index), label, options)
    description = f"sightings redrawn among {count:,} gatherings"
    description += f", within {strata:,} strata" * (strata > 1)
    return replace(network, null=Regroupings(network.weights, description, data, index))
