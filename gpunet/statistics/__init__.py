"""Statistics of weighted networks: small immutable objects, each callable on (..., n, n)."""
