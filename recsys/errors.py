class InputError(ValueError):
    """An error that the user can fix. Its message names the cause and the remedy, and needs no traceback."""


class Interrupted(BaseException):
    """Ctrl-C or SIGTERM. It is not a KeyboardInterrupt or SystemExit, which Lightning turns into its own exit."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number
