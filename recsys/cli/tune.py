"""`recsys tune`: one study, or one for each combination of the values given, side by side."""

from argparse import Namespace
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recsys.cli.overrides import search_folders
from recsys.cli.process import prepare_process
from recsys.errors import InputError
from recsys.files import hash_json
from recsys.settings.compose import from_words
from recsys.settings.overrides import SWEEP, as_typed, each_value, for_hydra
from recsys.settings.schema import Settings

if TYPE_CHECKING:
    from recsys.runs.tuning import Study

MAX_STUDIES = 500


def run(options: Namespace) -> int:
    axes = [each_value(for_hydra(word, may_sweep=True)) for word in options.overrides]
    points = list(zip(range(MAX_STUDIES + 1), product(*axes), strict=False))
    if len(points) > MAX_STUDIES or any(axis[0].startswith((SWEEP, "hydra")) for axis in axes):
        raise InputError(
            f"`tune` runs up to {MAX_STUDIES} studies by itself. Give fewer values, and no +sweep or hydra keys."
        )
    folders = search_folders(options.config_dir)
    varying = {word for axis in axes if len(axis) > 1 for word in axis}
    studies = {" ".join(as_typed(x) for x in words if x in varying): from_words(words, folders) for _, words in points}
    from recsys.cli import terminal
    from recsys.runs.folder import OUTPUTS

    first = next(iter(studies.values()))
    terminal.show_device(first)
    if len(studies) == 1:
        folder = _tune(first, "", None).path
    else:
        folder = Path(first.run_dir or OUTPUTS / f"tune-{hash_json(sorted(options.overrides))[:8]}").expanduser()
        _side_by_side(studies, folder)
    terminal.say(f"To use what is in {folder / 'tuned'}, add --config-dir {folder} or copy it to conf/tuned/.")
    return 0


def _side_by_side(studies: dict[str, Settings], folder: Path) -> None:
    """Every study gets the same share of the machine, so that equal minutes are an equal budget."""
    from joblib import Parallel, cpu_count, delayed

    from recsys.runs.sweeps import gpus_to_share

    first = next(iter(studies.values()))
    slots = min(len(studies), first.tune.jobs or len(gpus_to_share(first)) or cpu_count())
    threads = first.trainer.threads or max(1, cpu_count() // slots)
    folder.mkdir(parents=True, exist_ok=True)
    tasks = (
        delayed(_task)(one.changed({"trainer.threads": threads}), label, folder, slots)
        for label, one in studies.items()
    )
    errors = Parallel(slots, batch_size=1)(tasks)
    if failed := [f"{label}: {error}" for label, error in zip(studies, errors, strict=True) if error]:
        raise InputError(
            "\n".join([f"{len(failed)} of {len(studies)} studies failed; the rest are in {folder}.", *failed])
        )


def _task(settings: Settings, label: str, folder: Path, slots: int) -> str | None:
    prepare_process()
    from recsys.runs.sweeps import gpus_to_share, own_gpus

    try:
        with own_gpus(settings, folder, slots) as gpus:
            device = {"trainer.devices": [gpus_to_share(settings).index(gpus[0])]} if gpus else {}
            _tune(settings.changed(device), label, folder)
    except InputError as error:
        return str(error)
    return None


def _tune(settings: Settings, label: str, shared: Path | None) -> "Study":
    from recsys.cli import terminal
    from recsys.data.prepare import prepare
    from recsys.runs.tuning import Study

    split = prepare(settings)
    if not shared:
        terminal.show_data(split)
    study, select, tried = Study(settings, split, shared, label), settings.eval.select, []

    def say(text: str, style: str | None = None) -> None:
        terminal.say(f"{label}: {text}" if label else text, style)

    def show_trial(number: int, trial: Any) -> None:
        tried.append(trial)
        values = " ".join(f"{key}={x:.3g}" if isinstance(x, float) else f"{key}={x}" for key, x in trial.params.items())
        result = trial.user_attrs.get("error") or f"valid {select} {trial.value:.4f}"
        say(f"Trial {number}: {result}{' (pruned)' * (trial.state.name == 'PRUNED')}  {values}")

    with nullcontext(lambda _: None) if shared else terminal.progress_bar(settings, "trial") as observer:
        winner = study.run(show_trial, observer)
    if not tried:
        say("This study is over. A higher tune.trials or tune.minutes continues it, if settings are left to try.")
    say(f"Best of {winner.trials} trials in {winner.minutes:g} minutes: valid {select} {winner.validation:.4f}", "bold")
    say(" ".join(f"{key}={value}" for key, value in winner.settings.items()))
    if edges := study.on_edge(winner):
        remedy = f"A wider one may do better: set search.{edges[0]}.low or .high."
        say(f"At an end of the range searched: {', '.join(edges)}. {remedy}", "yellow")
    return study
