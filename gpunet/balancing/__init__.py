"""Statistics of two aligned graphs, their balancing, and their exact moments.

This follows "On a complete and sufficient statistic for the correlated Bernoulli random graph
model". A *statistic* is a function from two 0/1 edge vectors (..., N) to (...). The public names
are listed in ``__init__.pyi``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
