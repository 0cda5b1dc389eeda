"""The entry point: reads the arguments, runs a command, and turns what went wrong into a message and an exit code."""

import os
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Sequence
from importlib import import_module
from types import FrameType

from recsys.cli.arguments import parse
from recsys.cli.process import prepare_process
from recsys.errors import InputError, Interrupted
from recsys.secrets import concealed, masked

CLEAN_UP_SECONDS = 3  # A second signal is ignored for this long, so that the status gets written.


def _raise_on_signals() -> None:
    last = -float("inf")

    def interrupt(number: int, _frame: FrameType | None) -> None:
        nonlocal last
        if time.monotonic() - last > CLEAN_UP_SECONDS:
            last = time.monotonic()
            raise Interrupted(number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)


def run(arguments: Sequence[str]) -> int:
    command, options = parse(concealed(list(arguments)))
    trust = {"RECSYS_TRUST_CODE": "1"} if getattr(options, "trust_code", False) else {}
    try:
        os.environ.update(trust)
        return import_module(f"recsys.cli.{command}").run(options)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (Interrupted, KeyboardInterrupt) as stop:
        print("Stopped.", *getattr(stop, "__notes__", []), sep="\n", file=sys.stderr)
        return 128 + getattr(stop, "signal_number", signal.SIGINT)
    except Exception as error:
        if (message := message_for(error)) is None:
            raise
    finally:
        for name in trust:
            del os.environ[name]
    print(f"Error: {message}", file=sys.stderr)
    return 1


def message_for(error: Exception) -> str | None:
    """Returns the message for an error that the user can fix, or None if it needs a traceback."""
    if isinstance(error, InputError | OSError):
        return masked(str(error))
    is_full = isinstance(error, RuntimeError) and any(x in str(error) for x in ("out of memory", "allocate memory"))
    if is_full or isinstance(error, MemoryError):
        return "Out of memory. Lower optim.batch_size, eval.batch_size or model.dim."
    return None


def show_masked_traceback(_kind: type, error: BaseException, _frames: object) -> None:
    sys.stderr.write(masked("".join(traceback.format_exception(error))))


def main() -> None:
    prepare_process()
    _raise_on_signals()
    sys.excepthook = show_masked_traceback
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    sys.exit(run(sys.argv[1:]))
