"""The errors that bad input raises."""


class InputError(ValueError):
    """The data, the model or a setting can't be used. The message says why, for the user."""


class ModelTooLargeError(InputError):
    """Exact inference would pass the limit on memory."""
