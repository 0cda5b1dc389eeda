"""Which device a run gets, and what is said of it."""

import os
from pathlib import Path

import torch

from recsys.errors import InputError
from recsys.settings.schema import Settings

DRIVER_GPUS = Path("/proc/driver/nvidia/gpus")


def choose_device(settings: Settings) -> torch.device:
    """Returns this process's device, which depends on its rank if there are several."""
    trainer = settings.trainer
    if trainer.accelerator == "cpu" or (trainer.accelerator == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    indices = trainer.devices if isinstance(trainer.devices, list) else list(range(trainer.devices_per_node))
    if max(indices) >= torch.cuda.device_count():
        raise InputError(
            f"trainer.devices={trainer.devices}, but this machine has {torch.cuda.device_count()} GPU(s) that torch "
            f"can use. Lower it, or set trainer.accelerator=cpu. {unusable_gpu(settings) or ''}".strip()
        )
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS is repeatable only with this
    return torch.device("cuda", indices[int(os.environ.get("LOCAL_RANK", 0)) if trainer.ranks > 1 else 0])


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


def free_gpu_bytes(device: torch.device) -> int:
    """Returns the free GPU memory, including what torch has reserved but does not use."""
    return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)


def unusable_gpu(settings: Settings) -> str | None:
    """Why a GPU that the driver lists is not used, unless the user asked for that."""
    is_unwanted = settings.trainer.accelerator == "cpu" or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if is_unwanted or torch.cuda.is_available() or not any(DRIVER_GPUS.glob("*")):
        return None
    cause = f"its CUDA {torch.version.cuda} may need a newer driver" if torch.version.cuda else "it is a CPU-only build"
    return f"This machine has a GPU that torch cannot use: {cause}. Install a torch that suits what nvidia-smi shows."


def visible_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES would name them."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return (listed.split(",") if listed else list(map(str, range(64))))[: torch.cuda.device_count()]
