"""Sums over simple cycles in dense matrices. See ``docs/cycles.md``."""
