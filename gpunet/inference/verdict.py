"""The verdict's logic: which conclusion the answers to its three questions allow."""

import enum


class Finding(enum.Enum):
    """A conclusion, from the weakest to the strongest."""

    NOTHING = enum.auto()
    STRENGTH = enum.auto()
    """There is structure, which node strength could explain."""
    DEPENDENCE = enum.auto()
    """There is more, which the way that the weights were made could explain."""
    CONTINUUM = enum.auto()
    """There is more still, but any groups only cut a continuum, as on a ring or a map."""
    AVOIDANCE = enum.auto()
    """There are groups, with more weight between them than within."""
    COMMUNITIES = enum.auto()


def conclude(
    *,
    structure: bool,
    beyond_strength: bool,
    beyond_dependence: bool,
    assortative: bool,
    graded: bool,
    lacks_gap: bool,
) -> Finding:
    """The finding, from which tests reject, their direction, and the kind of groups found.

    Groups need no support from the first test. Its null is a case of the second's, and its
    statistics are weak where the edges are few.
    """
    if beyond_strength and beyond_dependence:
        if graded:
            return Finding.CONTINUUM
        if lacks_gap:
            return Finding.DEPENDENCE
        return Finding.COMMUNITIES if assortative else Finding.AVOIDANCE
    if not structure:
        return Finding.NOTHING
    return Finding.DEPENDENCE if beyond_strength else Finding.STRENGTH
