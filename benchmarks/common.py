"""Running the command line as a user would, and printing what was measured."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # of the largest process, at its peak
    output: str


def timed(*command: Any) -> Cost:
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        log.seek(0)
        if status:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{log.read()}")
        return Cost(seconds, usage.ru_maxrss * 1024 / 1e9, log.read())


def recsys(*arguments: Any) -> Cost:
    return timed(sys.executable, "-m", "recsys", *arguments)


def trained(*overrides: Any) -> tuple[dict[str, Any], Path, Cost]:
    """An untracked run with default settings but for these: its metrics, its folder and its cost."""
    folder = Path(tempfile.mkdtemp(dir="."))
    cost = recsys("tuned=false", "tracking.uri=null", *overrides, f"run_dir={folder}")
    return json.loads((folder / "metrics.json").read_text()), folder, cost


def step_seconds(steps: int, *overrides: Any) -> tuple[float, dict[str, Any], Cost]:
    """Through the command line, with sampling and each epoch's set-up: the median of three short epochs."""
    metrics, _, cost = trained(
        *overrides, "trainer.max_epochs=3", "eval.every=3", f"trainer.limit_train_batches={steps}"
    )
    return metrics["seconds"]["train_epoch"] / min(steps, metrics["steps_per_epoch"]), metrics, cost


@contextmanager
def scratch(on_gpu: bool = False) -> Iterator[None]:
    """An empty folder and cache. Unless a GPU is asked for, it is hidden from us and from the peers alike."""
    if not on_gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    os.environ["RECSYS_DATA_DIR"] = str(Path(os.environ.get("RECSYS_DATA_DIR", "data")).resolve())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["RECSYS_CACHE_DIR"] = str(Path(folder) / "cache")
        yield


def figure(seconds: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{seconds:.3g}'):g}"


def row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(cells: Sequence[str]) -> None:
    row(*cells)
    row(*["---"] * len(cells))
