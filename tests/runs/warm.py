"""Real processes of the command line, forked from one that has imported the libraries, which takes seconds."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from recsys.cli.main import main
from recsys.cli.process import prepare_process

ROOT = Path(__file__).parents[2]
LIBRARIES = ["recsys.cli.results", "recsys.training.loop", "mlflow.store.tracking.sqlalchemy_store", "torch._dynamo"]

prepare_process()  # in the server, before it imports them
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, *LIBRARIES])


def _run(arguments, env, log):
    os.environ.clear()
    os.environ.update(env)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    sys.argv = ["recsys", *arguments]
    try:
        main()
    finally:  # multiprocessing would wait for joblib's idle workers, which an ordinary exit stops
        for child in multiprocessing.active_children():
            child.terminate()


class WarmProcess:
    """With as much of Popen's interface as the tests use."""

    def __init__(self, *arguments, env=os.environ):
        self._log = tempfile.NamedTemporaryFile("r")  # noqa: SIM115  (communicate closes it)
        self._process = _context.Process(target=_run, args=(list(map(str, arguments)), dict(env), self._log.name))
        with patch.dict(os.environ, PYTHONPATH=str(ROOT)):
            self._process.start()
        self.pid = self._process.pid

    def send_signal(self, number):
        os.kill(self.pid, number)

    def communicate(self, timeout):
        self._process.join(timeout)
        self.returncode = self._process.exitcode
        self._process.kill()
        with self._log:
            return self._log.read(), None
