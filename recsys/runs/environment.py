"""What a result depends on besides its settings and its data: code, libraries, hardware and threads."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from recsys import __version__
from recsys.runs.identity import changed_files, changed_modules, imported_modules, named_files, package_hash
from recsys.settings.schema import Settings

NUMERICAL_LIBRARIES = ("torch", "pytorch-lightning", "numpy", "scipy")
LIBRARIES = (*NUMERICAL_LIBRARIES, "polars", "hydra-core", "mlflow")
CPU_INFO = Path("/proc/cpuinfo")


@cache
def libraries() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


def code_identity() -> list[str]:
    """Returns this package's hash and the versions of the numerical libraries."""
    return [package_hash(), *(libraries()[name] for name in NUMERICAL_LIBRARIES)]


def describe(settings: Settings) -> dict[str, Any]:
    import torch

    from recsys.devices import choose_device, device_name

    lines = CPU_INFO.read_text().splitlines() if CPU_INFO.exists() else []
    cpu = next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.processor()
    )
    return {
        "code": {"version": __version__, "hash": package_hash()},
        "modules": imported_modules(settings),
        "files": named_files(settings),
        "libraries": libraries(),
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "cpu": f"{cpu} ({torch.backends.cpu.get_cpu_capability()})",
            "device": device_name(choose_device(settings)),
            "ranks": settings.trainer.ranks,
        },
        "threads": settings.trainer.threads or torch.get_num_threads(),
    }


def differences(manifest: dict[str, Any], settings: Settings) -> dict[str, str]:
    """Describes what has changed since a run, under the keys code, data, libraries, hardware and threads."""

    def change(before: Any, after: Any) -> list[str]:
        if not isinstance(before, dict):
            return [f"{before} → {after}"] * (before != after)
        return [f"{key} {before.get(key)} → {value}" for key, value in after.items() if before.get(key) != value]

    now = describe(settings)
    changes = {name: change(manifest[name], now[name]) for name in ("code", "libraries", "hardware", "threads")}
    changes["code"] += changed_modules(manifest["modules"], settings)
    changes["data"] = changed_files(manifest["files"])
    return {name: ", ".join(found) for name, found in changes.items() if found}
