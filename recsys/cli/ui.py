import os
import socket
import sys
from argparse import Namespace

from recsys.cli.overrides import single_settings
from recsys.errors import InputError
from recsys.secrets import revealed

HOST = "127.0.0.1"


def run(options: Namespace) -> int:
    tracking = single_settings(options.overrides, options.config_dir).tracking
    from recsys.runs.addresses import local_path, store_uri
    from recsys.runs.stores import DATABASE_SERVERS, announce, connect, explained

    if not (uri := tracking.uri):
        raise InputError("tracking.uri=null names no store. Leave it out, or set tracking.uri=FILE.")
    announce(uri)
    if not (path := local_path(uri)) and not uri.startswith(DATABASE_SERVERS):
        raise InputError(f"{uri} is a server, which shows its own interface. For a file, set tracking.uri=FILE.")
    if path and not path.exists():
        raise InputError(f"There is no MLflow store at {path}. Train a model first, or set tracking.uri=FILE.")
    try:
        socket.create_server((HOST, options.port)).close()
    except (OSError, OverflowError):
        raise InputError(f"Port {options.port} cannot be used. Choose another with --port.") from None
    with explained(uri):
        ids = {experiment.name: experiment.experiment_id for experiment in connect(uri).search_experiments()}
    chosen = ids.get(tracking.experiment, next(iter(ids.values()), "0"))  # or else the newest
    # Without the last part, a browser that has not been here before opens on MLflow's pages for tracing.
    address = f"http://{HOST}:{options.port}/#/experiments/{chosen}/runs?workflowType=machine_learning"
    print(f"MLflow will answer in a few seconds at {address}\nCtrl-C stops it.", flush=True)
    os.environ["MLFLOW_BACKEND_STORE_URI"] = revealed(store_uri(uri))  # an argument would show its password in `ps`
    server = ["server", "--host", HOST, "--port", str(options.port)]
    lean = ["--workers", "1", "--uvicorn-opts", "--log-level warning"]
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")  # a dozen processes that nothing here uses
    os.environ.setdefault("PYTHONWARNINGS", "ignore")
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", *server, *lean])
