"""`python -m recsys.cli.worker FOLDER [DESCRIPTOR]`: one rank of a job, as `runs.launch` and Lightning start it.

The first rank reports its progress, and an error that the user can put right, as JSON lines to the descriptor.
"""

import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from recsys.cli.main import message_for, show_masked_traceback
from recsys.cli.process import prepare_process

REPORTED = ("refitting", "epoch", "best_epoch", "best_metrics")


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)  # every file is written atomically, and the parent sets the run's status


def main() -> int:
    # Signals are for the parent to answer. Under Slurm, it outlives SIGTERM in order to be requeued.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    prepare_process()
    sys.excepthook = show_masked_traceback
    from recsys.runs.folder import RunFolder
    from recsys.runs.worker import work

    is_global_zero = os.environ.get("LOCAL_RANK", "0") == os.environ.get("NODE_RANK", "0") == "0"

    def report(**content: Any) -> None:
        if is_global_zero:
            os.write(int(sys.argv[2]), f"{json.dumps(content)}\n".encode())

    try:
        folder = RunFolder(Path(sys.argv[1]))
        work(folder, lambda progress: report(**{name: getattr(progress, name) for name in REPORTED}), is_global_zero)
    except Exception as error:
        if (message := message_for(error)) is None:
            raise
        report(error=message)
        if not is_global_zero:
            print(f"A rank stopped: {message}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
