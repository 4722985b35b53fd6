"""Simulation studies: a grid of models, described once and run anywhere.

Every value is a pure function of (study, cell, replicate). So work can be done in any order, by
any number of processes, even twice, and the only state is which replicates the folder holds.
See ``docs/studies.md``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
