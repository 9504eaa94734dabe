"""Shares of a whole that may be empty."""


def share(part: float, whole: float) -> float | None:
    """Return part / whole, or None when there is nothing to take a share of."""
    return float(part / whole) if whole > 0 else None
