"""Sharing a machine's GPUs and cores among the jobs of a sweep, or among studies, that run side by side."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from joblib import cpu_count

from recsys.devices import visible_gpus
from recsys.settings.schema import Settings


def gpus_to_share(settings: Settings) -> list[str]:
    """Returns the GPUs that parallel jobs share, or none if the jobs name their own."""
    return [] if settings.trainer.accelerator == "cpu" or isinstance(settings.trainer.devices, list) else visible_gpus()


def default_slots(settings: Settings) -> int:
    """As many jobs at a time as there are GPUs for, or else one for each core."""
    return len(gpus_to_share(settings)) // settings.trainer.devices_per_node or cpu_count()


def with_share_of_cores(settings: Settings, slots: int) -> Settings:
    threads = settings.trainer.threads or max(1, cpu_count() // slots // settings.trainer.ranks)
    return settings.changed({"trainer.threads": threads})


@contextmanager
def own_gpus(settings: Settings, folder: Path, slots: int) -> Iterator[list[str]]:
    """Among parallel jobs, hold one of the slots, and so its GPUs, for as long as the job runs."""
    gpus, count = gpus_to_share(settings) if slots > 1 else [], settings.trainer.devices_per_node
    for slot in range(slots if len(gpus) >= count else 0):
        try:
            lock = FileLock(folder / f".slot-{slot}").acquire(blocking=False)
        except Timeout:
            continue
        with lock:
            first = slot % (len(gpus) // count) * count
            yield gpus[first : first + count]
        return
    yield []
