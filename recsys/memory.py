"""Refusing, before it starts, work that cannot fit in memory."""

from pathlib import Path

import psutil

from recsys.errors import InputError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_bytes() -> int:
    free = psutil.virtual_memory().available
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    return min(free, int(limit)) if limit.isdigit() else free


def require_memory(needed: float, purpose: str, remedy: str) -> None:
    if needed > (free := available_bytes()):
        raise InputError(
            f"{purpose} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {remedy}"
        )
