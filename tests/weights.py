"""Symmetric matrices that the tests of several folders use."""

import numpy as np


def symmetric(x):
    """The upper triangles of (..., n, n), mirrored about a zero diagonal."""
    upper = np.triu(x, 1)
    return upper + upper.swapaxes(-1, -2)


def gamma_weights(n, seed=0, batch=()):
    return symmetric(np.random.default_rng(seed).gamma(2, size=(*batch, n, n)))
