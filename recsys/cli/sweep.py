"""What our sweeper does: plan the jobs from the values given, run them through Hydra's launcher, and rank them."""

import math
from collections.abc import Callable, Mapping
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from recsys.errors import InputError
from recsys.files import hash_json
from recsys.secrets import concealed
from recsys.settings.compose import from_words, hydra_config_dirs, require_choices
from recsys.settings.overrides import MAX_JOBS, SWEEP, as_typed, each_value, for_hydra
from recsys.settings.schema import Settings, flatten

if TYPE_CHECKING:
    from recsys.data.split import Split
    from recsys.runs.sweep_folder import Sweep

Axes = dict[str, list[str]]  # each key, with its values as the command line would spell them

MAX_THRESHOLDS = 10
MACHINE_AXES = ("trainer.accelerator", "trainer.devices", "trainer.num_nodes")  # a sweep may go on with other values
THRESHOLD, SCALE = "graph.threshold", "scale"  # graph.threshold=scale stands for the values of the rating scale


def _grids(config: DictConfig, arguments: list[str]) -> list[Axes]:
    """Each of `grids`, under the sweeper's `params`, under the command line."""

    def words(values: Mapping[str, Any]) -> list[str]:
        spelt = (f"{key}={'null' if x is None else x}" for key, x in concealed(flatten(values)).items())
        return [for_hydra(word, may_sweep=True) for word in spelt]

    content: Any = OmegaConf.to_container(
        OmegaConf.create([config.hydra.sweeper.params or {}, *(config.grids or [{}])])
    )
    grids = []
    for grid in content[1:]:
        axes = [list(map(as_typed, each_value(word))) for word in [*words(grid), *words(content[0]), *arguments]]
        grids.append({axis[0].partition("=")[0]: [word.partition("=")[2] for word in axis] for axis in axes})
    return grids


def run_sweep(context: HydraContext, config: DictConfig, arguments: list[str]) -> None:
    grids, folders = _grids(config, arguments), hydra_config_dirs(config.hydra)
    name = next((word.partition("=")[2] for word in arguments if word.startswith(SWEEP)), "sweep")
    if (count := sum(math.prod(map(len, grid.values())) for grid in grids)) > MAX_JOBS:
        raise InputError(f"This sweep has {count:,} jobs, above the limit of {MAX_JOBS:,}. Split it, or use `tune`.")
    keys = dict.fromkeys(key for grid in grids for key in grid)
    axes = {key: list(dict.fromkeys(value for grid in grids for value in grid.get(key, []))) for key in keys}
    varying = [
        key for key in keys if len(axes[key]) > 1 or axes[key] == [SCALE] or any(key not in grid for grid in grids)
    ]

    def settings_of(point: dict[str, str]) -> Settings:
        typed = (f"{key}={x}".removesuffix("=") for key, x in point.items() if (key, x) != (THRESHOLD, SCALE))
        require_choices(words := [for_hydra(word, may_sweep=False) for word in typed], folders)
        return from_words(words, folders, context.config_loader.load_sweep_config(config, words))

    # Every job's settings are checked before the first one starts.
    points = [dict(zip(grid, values, strict=True)) for grid in grids for values in product(*grid.values())]
    composed = list(map(settings_of, points))

    from recsys.cli.launchers import is_serial, launch
    from recsys.runs.folder import OUTPUTS, slug
    from recsys.runs.launch import once_for_all_ranks

    # The same command finds the same folder, and so does one with more values on an axis.
    fixed = {key: axes[key] for key in axes if key not in varying and key not in MACHINE_AXES}
    default = OUTPUTS / f"{slug(name)}-{hash_json([name, sorted(varying), fixed])[:8]}"
    hydras = Path(config.hydra.sweep.dir)
    path = Path(composed[0].run_dir or (default if hydras.parent == OUTPUTS / "multirun" else hydras))
    title = f"{name}: {', '.join(varying)}" if varying else name

    def run() -> None:
        sweep = _plan(path, title, {key: axes[key] for key in varying}, list(zip(points, composed, strict=True)))
        _report(sweep, launch(sweep, context, config))

    if is_serial(config):
        once_for_all_ranks(max(composed, key=lambda settings: settings.trainer.ranks), run)
    else:  # the launcher's tasks are the ranks
        run()


def _plan(path: Path, title: str, varying: Axes, points: list[tuple[dict[str, str], Settings]]) -> "Sweep":
    from recsys.cli import terminal
    from recsys.runs.sweep_folder import Sweep
    from recsys.runs.sweeps import plan_jobs

    path = path.expanduser().absolute()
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


def _report(sweep: "Sweep", errors: dict[str, str | None]) -> None:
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
    if failed:
        raise InputError("Not every job finished. The same command tries those again.")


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
    overrides = [*settings.overrides, f"{THRESHOLD}={value:g}"]
    return settings.changed({THRESHOLD: value, "overrides": overrides, "pinned": [*settings.pinned, THRESHOLD]})
