"""The errors that bad input raises."""

from numbers import Real


class InputError(ValueError):
    """The data, the model or a setting can't be used. The message says why, for the user."""


class ModelTooLargeError(InputError):
    """Exact inference would pass the limit on memory."""


def require_level(alpha: object) -> None:
    if not (isinstance(alpha, Real) and 0 < float(alpha) < 1):
        raise InputError(f"The significance level must lie between 0 and 1, not {alpha!r}.")
