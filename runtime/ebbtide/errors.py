"""The errors that a program can meet."""


class EbbtideError(Exception):
    pass


class UsageError(EbbtideError):
    """The API was called in a way that cannot work."""


class TaskError(EbbtideError):
    """A task raised. The message holds its traceback."""


class ReplayError(EbbtideError):
    """The program breaks the replay rule, or is not the one that wrote the checkpoint."""


class StoreError(EbbtideError):
    """The checkpoint store cannot be used, or what it holds is damaged."""


class FencedError(EbbtideError):
    """Another epoch or job has claimed the checkpoint store."""
