"""The one error that bad input raises."""


class InputError(ValueError):
    """The data, the model or a setting can't be used. The message says why, for the user."""
