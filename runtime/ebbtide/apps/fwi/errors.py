"""The one error that `command` reports in a line, without a traceback."""


class InputError(ValueError):
    """A model or a setting that cannot be used. The message names it and says what to change."""
