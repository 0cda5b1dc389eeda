import os
import socket
import sys
from argparse import Namespace

from recsys.cli.overrides import single_settings
from recsys.errors import InputError

HOST = "127.0.0.1"


def run(options: Namespace) -> int:
    uri = single_settings(options.overrides, options.config_dir).tracking.uri
    from recsys.runs.tracking import store_file, store_uri

    if not uri or (file := store_file(uri)) is None:
        raise InputError(f"tracking.uri={uri} is not a file. A server shows its own interface at its address.")
    if not file.is_file():
        raise InputError(f"There is no MLflow store at {file}. Train a model first, or set tracking.uri=FILE.")
    try:
        socket.create_server((HOST, options.port)).close()
    except (OSError, OverflowError):
        raise InputError(f"Port {options.port} cannot be used. Choose another with --port.") from None
    address = f"http://{HOST}:{options.port}/#/experiments?workflowType=machine_learning"
    print(f"MLflow will answer in a few seconds at {address}\nCtrl-C stops it.", flush=True)
    server = ["server", "--backend-store-uri", store_uri(uri), "--host", HOST, "--port", str(options.port)]
    lean = ["--workers", "1", "--uvicorn-opts", "--log-level warning"]
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")  # a dozen processes that nothing here uses
    os.environ.setdefault("PYTHONWARNINGS", "ignore")
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", *server, *lean])
