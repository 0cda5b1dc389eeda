"""Refuses work that cannot fit in memory, before it starts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import psutil

from recsys.errors import InputError

OWN_CGROUPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

_memory: ContextVar[tuple[str, Callable[[], float]] | None] = ContextVar("memory", default=None)


def available_bytes() -> int:
    """What this process can still take of main memory, under the limits of a container or of a Slurm job."""
    return min(psutil.virtual_memory().available, *_room_in_cgroups(), 2**63)


def _room_in_cgroups() -> Iterator[int]:
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, own = line.split(":", 2)
        if not controllers:  # version 2
            root, limit_file, used_key = CGROUP_ROOT, "memory.max", "anon"
        elif "memory" in controllers.split(","):
            root, limit_file, used_key = CGROUP_ROOT / "memory", "memory.limit_in_bytes", "total_rss"
        else:
            continue
        for group in (Path(own.lstrip("/")), *Path(own.lstrip("/")).parents):  # each level may have a limit
            with suppress(OSError, ValueError):  # no such level here, or no limit
                limit = int((root / group / limit_file).read_text())
                usage = dict(map(str.split, (root / group / "memory.stat").read_text().splitlines()))
                yield limit - int(usage.get(used_key, 0))  # cached files do not count, since they give way


@contextmanager
def checking_against(name: str, free_bytes: Callable[[], float]) -> Iterator[None]:
    """Makes `require_memory` check against this memory, such as a GPU's, within the block."""
    token = _memory.set((name, free_bytes))
    try:
        yield
    finally:
        _memory.reset(token)


def require_memory(needed: float, purpose: str, remedy: str) -> None:
    name, free_bytes = _memory.get() or ("memory", available_bytes)
    if needed > (free := free_bytes()):
        raise InputError(
            f"{purpose} needs about {needed / 1e9:,.1f} GB of {name}, and {free / 1e9:,.1f} GB is free. {remedy}"
        )
