import importlib
import os
import pickle
import shutil
import sys
from pathlib import Path

# Before torch is imported: the tests run two at a time, and start processes of their own.
os.environ["OMP_NUM_THREADS"] = "1"

import pytest
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import HealthCheck, settings
from omegaconf import OmegaConf

from recsys.cli.main import run
from recsys.cli.process import prepare_process
from recsys.runs import stores, tracking

# No test is to reach the caller's own MLflow.
for name in [name for name in os.environ if name.startswith(("MLFLOW_TRACKING_", "DATABRICKS_"))]:
    del os.environ[name]

prepare_process()  # as the command line does: collecting garbage among the libraries' objects takes minutes otherwise

# Only the tests that ask for real data are to see it. Under another name, it still reaches xdist's workers.
if folder := os.environ.pop("RECSYS_DATA_DIR", None):
    os.environ["TESTS_REAL_DATA"] = str(Path(folder).resolve())
REAL_DATA = Path(os.environ["TESTS_REAL_DATA"]) if "TESTS_REAL_DATA" in os.environ else None

settings.register_profile(
    "quick", max_examples=30, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = os.environ["RECSYS_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def each_text_is_parsed_once():
    """Every command still composes and reads the tuned files, but much of that time goes to parsing the same text."""
    load_config, parse_override, load_yaml, parsed = OmegaConf.load, OverridesParser.parse_rule, yaml.load, {}

    def once(key, parse, *arguments):
        if key not in parsed:
            parsed[key] = pickle.dumps(parse(*arguments))
        return pickle.loads(parsed[key])

    def config_once(file):
        text = file.read() if hasattr(file, "read") else Path(file).read_text(encoding="utf-8")
        if hasattr(file, "seek"):
            file.seek(0)
        return once(text, load_config, file)

    def override_once(parser, *request):
        return once(request, parse_override, parser, *request)

    def yaml_once(content, Loader):
        request = content, Loader
        return once(request, load_yaml, *request) if isinstance(content, bytes) else load_yaml(*request)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OmegaConf, "load", config_once)
        patch.setattr(OverridesParser, "parse_rule", override_once)
        patch.setattr(yaml, "load", yaml_once)
        yield


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def forget_imports(tmp_path, monkeypatch):
    """A function after which the test's own modules are imported anew, as they would be by another process."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def forget():
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
                del sys.modules[name]
        sys.path[:] = [folder for folder in sys.path if not folder.startswith(str(tmp_path))]
        for folder in list(tmp_path.rglob("__pycache__")):  # which would hide an edit made within the same second
            shutil.rmtree(folder)
        importlib.invalidate_caches()

    yield forget
    forget()


@pytest.fixture
def real_data():
    if REAL_DATA is None:
        pytest.skip("RECSYS_DATA_DIR is not set")
    return REAL_DATA


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "mlflow.db"
    stores.connect(str(path))
    return path


@pytest.fixture
def store(empty_store, tmp_path):
    """The default MLflow store of the working folder, copied because making one takes a second."""
    return stores.connect(str(shutil.copy(empty_store, tmp_path / "mlflow.db")))


@pytest.fixture
def cli(capsys):
    """Run a command in this process, check its exit code, and return what it printed."""

    def call(*arguments, code=0):
        stores.say_once.cache_clear()  # as in a new process
        tracking.left_alone_until.clear()
        capsys.readouterr()
        result = run([str(argument) for argument in arguments])
        printed = "".join(capsys.readouterr())
        assert result == code, printed
        return printed

    return call
