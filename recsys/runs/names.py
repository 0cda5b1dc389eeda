"""Names for MLflow's list of runs, which shows only the first letters of each."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from recsys.settings.schema import Settings

SHOWN_LETTERS = 14


def headline(identity: str, models: Iterable[str], datasets: Iterable[str]) -> str:
    """Builds a name that starts with the id, since nothing else is sure to differ between two runs."""
    return f"{identity[:4]} {listed(models)} on {listed(datasets)}"


def listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def spelt(values: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={value}" for key, value in values.items())


def point_of(settings: Settings, axes: Iterable[str]) -> dict[str, str]:
    """A job's value on each axis that it has. That of a group, such as `model`, is the name of its option."""
    flat, keys = settings.flat(), (axis.lstrip("+~") for axis in axes)
    values = {key: flat.get(key, flat.get(f"{key}.name")) for key in keys}
    return {key: f"{x:g}" if isinstance(x, float) else str(x) for key, x in values.items() if x is not None}


def job_names(jobs: Mapping[str, Settings], axes: Sequence[str]) -> dict[str, str]:
    """For each key of `jobs`, a name in the plainest style whose shown letters tell all of them apart."""
    points = [point_of(settings, axes) or {"model": settings.model.name} for settings in jobs.values()]
    plain = [" ".join(x if _is_group(key) else f"{_last(key)}={x}" for key, x in point.items()) for point in points]
    values_first = [f"{'/'.join(point.values())} ({'/'.join(map(_last, point))})" for point in points]
    numbered = [f"{number}. {name}" for number, name in enumerate(plain, start=1)]
    styles = (plain, values_first, numbered)
    names = next(names for names in styles if len({name[:SHOWN_LETTERS] for name in names}) == len(names))
    return dict(zip(jobs, names, strict=True))


def _last(key: str) -> str:
    return key.rpartition(".")[2]


def _is_group(key: str) -> bool:
    return key in ("model", "dataset", "loss", "sampler", "split")
