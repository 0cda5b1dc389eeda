"""A study's journal, and the copy in MLflow that is made from it alone: during the search, and by `sync` later."""

from pathlib import Path
from typing import Any

import optuna
import yaml
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from recsys.errors import InputError
from recsys.files import hash_json
from recsys.runs.folder import FAILED, FINISHED, KILLED, RUNNING, slug
from recsys.runs.names import headline, spelt
from recsys.runs.tracking import KIND_TAG, RUN_DIR_TAG, Tracker, as_code

JOURNAL, NAME = "study.log", "study"
MOST_ROWS = 20  # of the table in MLflow


def journal_of(path: Path) -> JournalStorage:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    file = str(path / JOURNAL)
    return JournalStorage(JournalFileBackend(file, JournalFileOpenLock(file)))


def stored_study(path: Path) -> optuna.Study:
    try:
        return optuna.load_study(study_name=NAME, storage=journal_of(path))
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path / JOURNAL} is damaged. Restore it from a copy of the study.") from None


def finished_trials(study: optuna.Study) -> list[FrozenTrial]:
    return list(filter(_is_finished, study.get_trials(deepcopy=False)))


def _is_finished(trial: FrozenTrial) -> bool:
    """Checks that a trial ran to its end, and was neither a repeated draw nor interrupted."""
    is_scored = trial.state in (TrialState.COMPLETE, TrialState.PRUNED)
    return "seconds" in trial.user_attrs and (is_scored or "error" in trial.user_attrs)


def seconds_spent(study: optuna.Study) -> float:
    return sum(trial.user_attrs["seconds"] for trial in finished_trials(study))


def values_of(trial: optuna.Trial | FrozenTrial) -> dict[str, Any]:
    """Returns the values rounded to three digits. The trial runs with these, so the file holds what was tried."""
    return {key: float(f"{x:.3g}") if isinstance(x, float) else x for key, x in trial.params.items()}


def open_study(parent: Tracker, path: Path, study: optuna.Study, running: bool = True) -> None:
    about, model = study.user_attrs, parent.settings.model.name
    tags = {RUN_DIR_TAG: str(path.resolve()), KIND_TAG: "study", "model": model, "dataset": about["dataset"]}
    name = f"{headline(about['id'], [model], [about['dataset']])}, tune"
    parent.open(about["id"], name, about["space"], tags, about["started"], running)


def open_trial(parent: Tracker, study: optuna.Study, trial: optuna.Trial | FrozenTrial, running: bool) -> Tracker:
    """Opens a trial's MLflow run by its position, so an interrupted trial continues in the same run."""
    tracker, place = Tracker(parent.settings, lenient=True, by_hand=parent.by_hand), trial.user_attrs["place"]
    identity, parameters = hash_json([study.user_attrs["id"], place]), parent.settings.flat() | values_of(trial)
    tags = {"mlflow.parentRunId": parent.run_id, KIND_TAG: "trial"}
    started = trial.datetime_start.timestamp() if trial.datetime_start else None
    tracker.open(identity, f"trial {place}", parameters, tags, started, running)
    return tracker


def close_trial(tracker: Tracker, trial: FrozenTrial) -> None:
    facts = trial.user_attrs
    if "valid" in facts:
        results = {f"best_valid/{name}": value for name, value in facts["valid"].items()}
        tracker.log_outcome(facts["history"], facts["epochs"], results)
    tracker.close(FAILED if "error" in facts else FINISHED, facts["seconds"])


def copy_study(parent: Tracker, path: Path, study: optuna.Study) -> list[str]:
    """Give the store all that it lacks of a study that is not running. Returns what went wrong."""
    about = study.user_attrs
    status = KILLED if about["status"] == RUNNING else about["status"]
    open_study(parent, path, study, running=False)
    if "winner" in about:
        winner = yaml.safe_load(about["winner"])
        parent.log([(0, {f"best_valid/{winner['select']}": winner["validation"]})])
        parent.describe(_table(study, winner))
        parent.log_text(about["winner"], f"{slug(winner['model'])}_{slug(winner['dataset'])}.yaml")
    parent.close(status, seconds_spent(study))
    problems = [parent.problem]
    latest = {one.user_attrs["place"]: one for one in study.get_trials(deepcopy=False) if "place" in one.user_attrs}
    for trial in latest.values() if parent.run_id else []:
        tracker = open_trial(parent, study, trial, running=False)
        if _is_finished(trial):
            close_trial(tracker, trial)
        else:
            tracker.close(FAILED if status == FAILED else KILLED, seconds=0)
        problems.append(tracker.problem)
    return list(filter(None, problems))


def _table(study: optuna.Study, winner: dict[str, Any]) -> str:
    scores = [(trial.value, trial) for trial in finished_trials(study) if trial.value is not None]
    best = sorted(scores, key=lambda entry: -entry[0])[:MOST_ROWS]
    rows = [f"{score:.4f}  trial {trial.user_attrs['place']}  {spelt(values_of(trial))}" for score, trial in best]
    return as_code([f"Winner: {spelt(winner['settings'])}", f"By validation {winner['select']}:", *rows])
