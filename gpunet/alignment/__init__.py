"""How strongly two observed graphs are aligned, and whether that could be chance."""

from gpunet.alignment.result import Alignment
from gpunet.alignment.strength import alignment_strength

__all__ = ["Alignment", "alignment_strength"]
