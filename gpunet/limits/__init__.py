"""When two communities can be detected, what dichotomising costs, and how large a study must be.

This follows Sections 2 and 3 of "Information-theoretic Limits for Testing Community Structures in
Weighted Networks". The public names are listed in ``__init__.pyi``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
