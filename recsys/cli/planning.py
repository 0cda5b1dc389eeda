"""Turns a sweep's checked settings into jobs. This step reads the data."""

from pathlib import Path

from recsys.cli import terminal
from recsys.data.prepare import prepare
from recsys.data.split import Split, require_rating_scale
from recsys.runs.sweep_folder import Sweep
from recsys.runs.sweeps import plan_jobs
from recsys.settings.overrides import SCALE, THRESHOLD, Axes
from recsys.settings.schema import Settings

MAX_THRESHOLDS = 10


def plan(path: Path, title: str, varying: Axes, points: list[tuple[dict[str, str], Settings]]) -> Sweep:
    splits: dict[str, Split] = {}  # each is prepared once, which also warms the cache for parallel jobs
    labelled = []
    for point, settings in points:
        if (data := settings.model_dump_json(include={"dataset", "split", "data_dir"})) not in splits:
            splits[data] = prepare(settings)
            terminal.show_data(splits[data])
            terminal.show_protocol(settings)
        for values, variant in _with_thresholds(point, settings, splits[data], list(varying)):
            label = " ".join(f"{key}={values[key]}" for key in varying if key in values) or settings.model.name
            labelled.append((label, variant, splits[data]))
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


def _with_thresholds(
    point: dict[str, str], settings: Settings, split: Split, varying: list[str]
) -> list[tuple[dict[str, str], Settings]]:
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
