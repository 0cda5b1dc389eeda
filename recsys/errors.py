class InputError(ValueError):
    """Something that the user can put right. Its message names the cause and the remedy, and needs no traceback."""


class Interrupted(BaseException):
    """Ctrl-C or SIGTERM. It is no KeyboardInterrupt or SystemExit, which Lightning turns into its own exit."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number
