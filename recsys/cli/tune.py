"""`recsys tune`: one study, or one for each combination of the values given, side by side."""

import math
from argparse import Namespace
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from typing import Any

from recsys.cli.overrides import search_folders
from recsys.cli.process import prepare_process
from recsys.errors import InputError
from recsys.files import hash_json
from recsys.settings.compose import from_words
from recsys.settings.overrides import as_typed, each_value, for_hydra
from recsys.settings.schema import Settings

MAX_STUDIES = 500


def run(options: Namespace) -> int:
    axes = [each_value(for_hydra(word, may_sweep=True)) for word in options.overrides]
    if math.prod(map(len, axes)) > MAX_STUDIES:
        raise InputError(f"`tune` runs up to {MAX_STUDIES} studies. Give fewer values.")
    folders = search_folders(options.config_dir)
    varying = {word for axis in axes if len(axis) > 1 for word in axis}
    points = {" ".join(as_typed(word) for word in words if word in varying): words for words in product(*axes)}
    studies = {label: from_words(words, folders) for label, words in points.items()}
    from recsys.cli import terminal
    from recsys.runs.folder import OUTPUTS

    first = next(iter(studies.values()))
    terminal.show_device(first)
    if len(studies) == 1:
        folder = _tune(first, "", None)
    else:
        folder = Path(first.run_dir or OUTPUTS / f"tune-{hash_json(sorted(options.overrides))[:8]}").expanduser()
        _side_by_side(studies, folder)
    terminal.say(f"To use what is in {folder / 'tuned'}, add --config-dir {folder} or copy it to conf/tuned/.")
    return 0


def _side_by_side(studies: dict[str, Settings], folder: Path) -> None:
    """Every study gets the same share of the machine, so that equal minutes are an equal budget."""
    from joblib import Parallel, delayed

    from recsys.runs.slots import default_slots, with_share_of_cores

    first = next(iter(studies.values()))
    slots = min(len(studies), first.tune.jobs or default_slots(first))
    folder.mkdir(parents=True, exist_ok=True)
    tasks = (delayed(_task)(with_share_of_cores(one, slots), label, folder, slots) for label, one in studies.items())
    errors = Parallel(slots, batch_size=1)(tasks)
    if failed := [f"{label}: {error}" for label, error in zip(studies, errors, strict=True) if error]:
        raise InputError(
            "\n".join([f"{len(failed)} of {len(studies)} studies failed; the rest are in {folder}.", *failed])
        )


def _task(settings: Settings, label: str, folder: Path, slots: int) -> str | None:
    prepare_process()
    from recsys.runs.slots import gpus_to_share, own_gpus

    try:
        with own_gpus(settings, folder, slots) as gpus:
            device = {"trainer.devices": [gpus_to_share(settings).index(gpus[0])]} if gpus else {}
            _tune(settings.changed(device), label, folder)
    except InputError as error:
        return str(error)
    return None


def _tune(settings: Settings, label: str, shared: Path | None) -> Path:
    from recsys.cli import terminal
    from recsys.data.prepare import prepare
    from recsys.runs.names import spelt
    from recsys.runs.study_folder import values_of
    from recsys.runs.tuning import Study

    split = prepare(settings)
    if not shared:
        terminal.show_data(split)
    study, select, tried = Study(settings, split, shared, label), settings.eval.select, []

    def say(text: str, style: str | None = None) -> None:
        terminal.say(f"{label}: {text}" if label else text, style)

    def show_trial(trial: Any) -> None:
        tried.append(trial)
        result = trial.user_attrs.get("error") or settings.eval.in_words(trial.user_attrs["valid"])
        pruned = " (pruned)" * (trial.state.name == "PRUNED")
        say(f"Trial {trial.user_attrs['place']}: {result}{pruned}  {spelt(values_of(trial)) or 'the defaults'}")

    with nullcontext(lambda _: None) if shared else terminal.progress_bar(settings, "trial") as observer:
        winner = study.run(show_trial, observer)
    if not tried:
        say("This study is over. A higher tune.trials or tune.minutes continues it, if settings are left to try.")
    say(f"Best of {winner.trials} trials in {winner.minutes:g} minutes: valid {select} {winner.validation:.4f}", "bold")
    say(spelt(winner.settings) or "No trial beat the defaults.")
    if edges := study.on_edge(winner):
        remedy = f"A wider one may do better: set search.{edges[0]}.low or .high."
        say(f"At an end of the range searched: {', '.join(edges)}. {remedy}", "yellow")
    return study.path
