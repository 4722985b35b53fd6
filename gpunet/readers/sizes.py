"""The limits on input, checked against what a file declares before anything is allocated."""

LIMITS = {
    "nodes": 10_000_000,
    "stored numbers": 900_000_000,  # A dense matrix of 30,000 nodes.
    "cells": 50_000_000,  # In a sheet, in text whose rows differ in length, or in a MATLAB cell.
    "bytes of text": 2_000_000_000,
}


def check_size(count: int, unit: str) -> None:
    """Refuse a count of `unit` that is past its limit."""
    if count > LIMITS[unit]:
        raise ValueError(
            f"{count:,} {unit} is past the limit of {LIMITS[unit]:,}: "
            "check the declared size, or read a part of the network"
        )
