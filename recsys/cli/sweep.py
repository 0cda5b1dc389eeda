"""Planning a sweep from its axes, running it through a Hydra launcher, and its closing table."""

import math
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from recsys.cli.overrides import Axes, Composer
from recsys.errors import InputError
from recsys.files import hash_json
from recsys.settings.schema import Settings

if TYPE_CHECKING:
    from recsys.data.split import Split
    from recsys.runs.sweep_folder import Sweep

MAX_JOBS = 5000
MAX_THRESHOLDS = 10
MACHINE_AXES = ("trainer.accelerator", "trainer.devices", "trainer.num_nodes")  # a sweep may go on with other values
THRESHOLD, SCALE = "graph.threshold", "scale"  # graph.threshold=scale stands for the values of the rating scale


def run_sweep(name: str, grids: list[Axes], config_dirs: list[str]) -> int:
    launcher_overrides = [f"{key}={values[0]}" for key, values in grids[0].items() if _is_hydras(key)]
    grids = [{key: values for key, values in grid.items() if not _is_hydras(key)} for grid in grids]
    if (count := sum(math.prod(map(len, grid.values())) for grid in grids)) > MAX_JOBS:
        raise InputError(f"This sweep has {count:,} jobs, above the limit of {MAX_JOBS:,}. Split it, or use `tune`.")
    keys = dict.fromkeys(key for grid in grids for key in grid)
    axes = {key: list(dict.fromkeys(value for grid in grids for value in grid.get(key, []))) for key in keys}
    varying = [
        key for key in keys if len(axes[key]) > 1 or axes[key] == [SCALE] or any(key not in grid for grid in grids)
    ]
    with Composer(config_dirs) as composer:
        points = [dict(zip(grid, values, strict=True)) for grid in grids for values in product(*grid.values())]
        # Every job's settings are checked before the first one starts.
        composed = [
            composer.settings({key: x for key, x in point.items() if (key, x) != (THRESHOLD, SCALE)})
            for point in points
        ]

        from recsys.runs.launch import once_for_all_ranks

        # The same command finds the same folder, and so does one with more values on an axis.
        fixed = {key: axes[key] for key in axes if key not in varying and key not in MACHINE_AXES}
        folder = f"{name}-{hash_json([name, sorted(varying), fixed])[:8]}"
        title = f"{name}: {', '.join(varying)}" if varying else name

        def run() -> int:
            from recsys.cli.launchers import launch

            sweep = _plan(folder, title, {key: axes[key] for key in varying}, list(zip(points, composed, strict=True)))
            return _report(sweep, launch(sweep, composer, launcher_overrides))

        if any("launcher=" in text and not text.endswith("=basic") for text in launcher_overrides):
            return run()  # its tasks are the ranks
        return once_for_all_ranks(max(composed, key=lambda settings: settings.trainer.ranks), run) or 0


def _plan(folder: str, title: str, varying: Axes, points: list[tuple[dict[str, str], Settings]]) -> "Sweep":
    from recsys.cli import terminal
    from recsys.runs.folder import OUTPUTS, slug
    from recsys.runs.sweep_folder import Sweep
    from recsys.runs.sweeps import plan_jobs

    path = Path(points[0][1].run_dir or OUTPUTS / slug(folder)).expanduser().absolute()
    split_for, labelled = _splits(), []
    for point, settings in points:
        split = split_for(settings)
        for values, variant in _with_thresholds(point, settings, split, list(varying)):
            label = " ".join(f"{key}={values[key]}" for key in varying if key in values) or settings.model.name
            labelled.append((label, variant, split))
    jobs, untuned = plan_jobs(labelled, path)
    if untuned:
        terminal.say(
            f"Tuned settings exist for only some of the jobs of {', '.join(untuned)}. They are left out, so that "
            "the sweep varies nothing else.",
            "yellow",
        )
    if any(planned.settings.graph.threshold is None for planned in jobs) and THRESHOLD in varying:
        terminal.say(f"Data with only two values has no {THRESHOLD} to vary, so that axis is dropped.", "yellow")
    return Sweep(path, title, varying, jobs)


def _report(sweep: "Sweep", errors: dict[str, str | None]) -> int:
    from recsys.cli import terminal
    from recsys.cli.results import show_ranking
    from recsys.runs.folder import FINISHED

    path, jobs = sweep.path, sweep.jobs
    show_ranking([planned for planned in sweep.jobs if planned.folder.status() == FINISHED])
    failed = [planned for planned in sweep.jobs if planned.folder.status() != FINISHED]
    for planned in failed:
        terminal.say(f"FAILED {planned.label}: {errors.get(planned.label) or 'it did not finish'}", "red")
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    terminal.say(f"{len(jobs) - len(failed)} of {len(jobs)} jobs finished. Sweep: {shown}")
    terminal.say(f"For tables and plots: recsys report {shown} --out report", "dim")
    return 1 if failed else 0


def _is_hydras(key: str) -> bool:
    return key.lstrip("+").startswith("hydra")


def _splits() -> Callable[[Settings], "Split"]:
    """Prepares each dataset once, which also warms the cache for parallel jobs."""
    from recsys.cli import terminal
    from recsys.data.prepare import prepare

    known: dict[str, Split] = {}

    def split_for(settings: Settings) -> "Split":
        key = settings.model_dump_json(include={"dataset", "split", "data_dir"})
        if key not in known:
            known[key] = prepare(settings)
            terminal.show_data(known[key])
            terminal.show_protocol(settings)
        return known[key]

    return split_for


def _with_thresholds(
    point: dict[str, str], settings: Settings, split: "Split", varying: list[str]
) -> list[tuple[dict[str, str], Settings]]:
    from recsys.data.split import require_rating_scale

    if THRESHOLD not in point:
        return [(point, settings)]
    others = {key: value for key, value in point.items() if key != THRESHOLD}
    if len(split.rating_scale) <= 2 and set(varying) - {THRESHOLD, "seed"} and point[THRESHOLD] in (SCALE, "user_mean"):
        overrides = [text for text in settings.overrides if not text.startswith(THRESHOLD)]
        return [(others, settings.changed({THRESHOLD: None, "overrides": overrides}))]
    if point[THRESHOLD] != "null":
        require_rating_scale(split)
    if point[THRESHOLD] != SCALE:
        return [(point, settings)]
    values = split.rating_scale[1:]  # the lowest would leave no dislikes
    if len(values) > MAX_THRESHOLDS:
        ordered = sorted(split.train.values[split.train.values >= values[0]])
        values = sorted({float(ordered[len(ordered) * place // MAX_THRESHOLDS]) for place in range(1, MAX_THRESHOLDS)})
    return [({**point, THRESHOLD: f"{value:g}"}, _at_threshold(settings, value)) for value in values]


def _at_threshold(settings: Settings, value: float) -> Settings:
    return settings.changed({THRESHOLD: value, "overrides": [*settings.overrides, f"{THRESHOLD}={value:g}"]})
