"""The one error of the local runner."""


class CannotRun(Exception):
    """The job cannot be started as asked. The message is complete, and for the user."""

    def __init__(self, message: str, exit_code: int = 2) -> None:
        super().__init__(message)
        self.exit_code = exit_code
