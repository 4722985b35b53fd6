"""Random networks, each replicate a pure function of the seed and its own number."""
