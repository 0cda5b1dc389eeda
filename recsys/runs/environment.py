"""What a result depends on besides its settings and its data: code, libraries, hardware and threads."""

import importlib.util
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from recsys import __version__
from recsys.files import hash_bytes, hash_file, hash_sources
from recsys.settings.places import PACKAGE, make_importable
from recsys.settings.schema import Settings

LIBRARIES = ("torch", "pytorch-lightning", "numpy", "scipy", "polars", "hydra-core", "mlflow")
CPU_INFO = Path("/proc/cpuinfo")


@cache
def _package_hash() -> str:
    return hash_sources(PACKAGE)


def code_hash(settings: Settings) -> str:
    """Of this package, and of the files of the user's own model, sampler and loss."""
    make_importable(settings.config_dirs)
    hashes = [_package_hash()]
    for component in (settings.model, settings.sampler, settings.loss):
        if component.target.startswith("recsys."):
            continue
        try:
            spec = importlib.util.find_spec(component.target.rpartition(".")[0])
        except (ImportError, ValueError):  # building the class explains it; a notebook's class has no file
            continue
        if spec and spec.origin and Path(spec.origin).is_file():
            hashes.append(hash_file(Path(spec.origin)))
    return hash_bytes(text.encode() for text in hashes)


@cache
def libraries() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


def describe(settings: Settings) -> dict[str, Any]:
    import torch

    from recsys.training.build import choose_device

    lines = CPU_INFO.read_text().splitlines() if CPU_INFO.exists() else []
    cpu = next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.processor()
    )
    device = choose_device(settings)
    return {
        "code": {"version": __version__, "hash": code_hash(settings)},
        "libraries": libraries(),
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "cpu": f"{cpu} ({torch.backends.cpu.get_cpu_capability()})",
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
            "ranks": settings.trainer.ranks,
        },
        "threads": settings.trainer.threads or torch.get_num_threads(),
    }
