"""Searching a model's settings with Optuna, on validation alone."""

import math
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import FrozenTrial, TrialState

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.files import hash_json, is_occupied, read_json, write_json, write_text
from recsys.runs.addresses import with_absolute_store
from recsys.runs.environment import code_identity
from recsys.runs.folder import FINISHED, OUTPUTS, RUNNING, RunFolder, slug
from recsys.runs.identity import changed_modules, current_or_new, imported_modules, named_files
from recsys.runs.migrations import FORMAT
from recsys.runs.mirror import advise_sync
from recsys.runs.openings import MOST_OPENINGS, next_opening
from recsys.runs.study_folder import (
    JOURNAL,
    NAME,
    close_trial,
    copy_study,
    finished_trials,
    journal_of,
    open_study,
    open_trial,
    seconds_spent,
    values_of,
)
from recsys.runs.tracking import Tracker, status_after
from recsys.runs.tuned import Tuned, apply_tuned
from recsys.settings.schema import Range, Settings
from recsys.training.build import seed_for, with_choices
from recsys.training.components import with_checked_components
from recsys.training.loop import Training
from recsys.training.progress import Observer, Progress

DEFAULT_TRIALS = 20
RANDOM_TRIALS = 2  # These follow the openings, so that TPE has seen more than the defaults' neighbourhood.
MOST_DRAWS = 200  # for one trial that repeats no other
WARMUP_VALIDATIONS = 10
MODULES = "modules.json"  # the outside code that the trials ran


class Study:
    """The budget is that of the whole study: the same command goes on after a stop, and a larger one extends it."""

    def __init__(self, settings: Settings, split: Split, shared: Path | None = None, label: str = "") -> None:
        """Studies that have a `shared` folder lie in it under their `label`, and put their winners together."""
        imported_modules(settings)  # now, so that they are hashed as they are imported
        self.space, settings = _space(settings), with_checked_components(settings)
        self.inherited: dict[str, Any] = {}
        if isinstance(settings.tuned, str) and settings.differs("tuned"):  # the search then starts from these
            settings, record = apply_tuned(settings, split)
            self.inherited = record["settings"] if record else {}
        self.settings, self.split = settings, split
        if settings.trainer.ranks > 1:
            raise InputError("`tune` trains each trial on one device. Leave trainer.devices at 1.")
        question = [settings.recipe(), settings.seed, settings.protocol_hash(), split.hashes, repr(self.space)]
        self.question = hash_json([*question, list(named_files(settings).values()), code_identity()])
        name = f"{slug(settings.model.name)}_{slug(split.name)}"
        default = (shared or OUTPUTS) / f"tune-{name}-{self.question[:8]}"
        is_named = settings.run_dir and not shared
        self.path = Path(str(settings.run_dir)).expanduser() if is_named else current_or_new(default, self._is_current)
        others = "".join(f"_{slug(word)}" for word in label.split() if not word.startswith(("model=", "dataset=")))
        self.winner_file = (shared or self.path) / "tuned" / f"{name}{others}.yaml"
        if is_occupied(self.path) and not (self.path / JOURNAL).exists():
            raise InputError(f"{self.path} holds something other than a study. Choose another run_dir.")
        Training(settings, split)  # Building the model refuses at once what would be wrong for every trial.

    def _is_current(self, path: Path) -> bool:
        return not (path / MODULES).exists() or not changed_modules(read_json(path / MODULES), self.settings)

    def _note_modules(self) -> None:
        if modules := imported_modules(self.settings):
            file = self.path / MODULES
            write_json(file, modules | (read_json(file) if file.exists() else {}))

    def _require_unedited_winner(self, study: optuna.Study) -> None:
        written = study.user_attrs.get("winner")
        if written and self.winner_file.exists() and self.winner_file.read_text("utf-8", "replace") != written:
            raise InputError(f"{self.winner_file} was edited, so it is kept. Move it away to go on with the study.")

    def run(self, on_trial: Callable[[FrozenTrial], None], observer: Observer) -> Tuned:
        """Runs the trials. The journal records all that MLflow shows, so that `sync` can rebuild it."""
        parent = Tracker(with_absolute_store(self.settings))
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / JOURNAL).touch()
        with RunFolder(self.path).locked():
            study = self._open()
            self._require_unedited_winner(study)
            study.set_user_attr("status", RUNNING)
            study.set_user_attr("settings", parent.settings.model_dump(mode="json"))
            open_study(parent, self.path, study)
            try:
                while (seconds := self._seconds_left(study)) > 0 and (trial := self._untried(study)):
                    tracker = open_trial(parent, study, trial, running=True)
                    close_trial(tracker, ended := self._trial(study, trial, time.monotonic() + seconds, observer))
                    on_trial(ended)
                winner = self._winner(study)
                self._require_unedited_winner(study)
                write_text(self.winner_file, winner.to_yaml())
                study.set_user_attr("winner", winner.to_yaml())
                study.set_user_attr("status", FINISHED)
            except BaseException as error:
                study.set_user_attr("status", status_after(error))
                error.add_note(f"The study is at {self.path}. The same command continues it.")
                raise
            finally:
                if copy_study(parent, self.path, study):
                    advise_sync(self.path)
        return winner

    def _open(self) -> optuna.Study:
        (self.path / f"{JOURNAL}.lock").unlink(missing_ok=True)  # left by a kill: the folder's own lock is held now
        warmup = WARMUP_VALIDATIONS * self.settings.eval.gap(0)
        pruner = optuna.pruners.MedianPruner(2, warmup) if self.settings.tune.prune else optuna.pruners.NopPruner()
        study = optuna.create_study(
            storage=journal_of(self.path), study_name=NAME, direction="maximize", pruner=pruner, load_if_exists=True
        )
        if "question" not in study.user_attrs:  # which is written last
            space = {f"search.{key}": str(kind) for key, kind in self.space.items()}
            about = {"id": uuid.uuid4().hex, "started": time.time(), "dataset": self.split.name, "space": space}
            for key, value in (about | {"question": self.question}).items():
                study.set_user_attr(key, value)
        if study.user_attrs["question"] != self.question or not self._is_current(self.path):
            raise InputError(f"{self.path} holds a study of other settings, data or code. Choose another run_dir.")
        for trial in study.get_trials(states=[TrialState.RUNNING]):  # cut off: it will be drawn again
            study.tell(trial.number, state=TrialState.FAIL)
        return study

    def _seconds_left(self, study: optuna.Study) -> float:
        budget = self.settings.tune
        if len(finished_trials(study)) >= (budget.trials or (math.inf if budget.minutes else DEFAULT_TRIALS)):
            return 0
        return budget.minutes * 60 - seconds_spent(study) if budget.minutes else math.inf

    def _untried(self, study: optuna.Study) -> optuna.Trial | None:
        """The next trial, or None once the space is used up. A repeat would give the very same score."""
        tried, kinds = list(map(values_of, finished_trials(study))), self.space.values()
        opening = self._opening(finished_trials(study))
        if opening is not None and not study.get_trials(states=[TrialState.WAITING]):
            study.enqueue_trial(opening)
        size = math.prod(
            len(set(map(str, k.choices))) if isinstance(k, CategoricalDistribution) else math.inf for k in kinds
        )
        in_space = sum(len(values) == len(self.space) for values in tried)
        for attempt in range(MOST_DRAWS if in_space < size else 0):
            # A draw depends only on the finished trials, so a study that was stopped goes on as an unbroken one would.
            seed = seed_for(self.settings.seed, len(tried), attempt)
            guided = optuna.samplers.TPESampler(n_startup_trials=MOST_OPENINGS + RANDOM_TRIALS, seed=seed)
            study.sampler = optuna.samplers.RandomSampler(seed) if attempt else guided
            space = self.space if opening is None or attempt else self._space_of(opening)
            if values_of(trial := study.ask(space)) not in tried:
                trial.set_user_attr("place", len(tried))  # its number counts the repeats too
                return trial
            study.tell(trial, state=TrialState.FAIL)
        return None

    def _opening(self, finished: list[FrozenTrial]) -> dict[str, Any] | None:
        """The first trial leaves `auto` settings to the model, and the climb then starts from what it chose."""
        chosen = finished[0].user_attrs.get("chosen", {}) if finished else {}
        scores = [one.value if one.state == TrialState.COMPLETE else None for one in finished]
        start = with_choices(self.settings, chosen).flat()
        return next_opening(self.space, start, [-math.inf if x is None else x for x in scores])

    def _space_of(self, opening: dict[str, Any]) -> dict[str, BaseDistribution]:
        """Leaves out the `auto` settings that an opening does not set, unless the user gave their space."""
        flat, differs = self.settings.flat(), self.settings.differs
        kept = (key for key in self.space if key in opening or flat[key] != "auto" or differs(f"search.{key}"))
        return {key: self.space[key] for key in kept}

    def _trial(self, study: optuna.Study, trial: optuna.Trial, deadline: float, observer: Observer) -> FrozenTrial:
        started, select, merit, pruned = time.monotonic(), self.settings.eval.select, self.settings.eval.merit, False

        def observe(progress: Progress) -> None:
            nonlocal pruned
            observer(progress)
            if f"valid/{select}" in progress.history[-1] and not progress.done:
                trial.report(merit(progress.best_metrics), progress.epoch)
                pruned = trial.should_prune()
                progress.done = pruned or time.monotonic() > deadline

        try:
            progress = Training(self.settings.changed(values_of(trial)), self.split).select(observe)
            facts: dict[str, Any] = {
                "history": progress.history,
                "epochs": progress.epoch,
                "valid": progress.best_metrics,
                "chosen": progress.chosen,
            }
            state = TrialState.PRUNED if pruned else TrialState.COMPLETE
        except InputError as error:  # such as divergence, at this point of the space
            facts, state = {"error": str(error)}, TrialState.FAIL
        finally:
            self._note_modules()
        for key, value in (facts | {"seconds": time.monotonic() - started}).items():
            trial.set_user_attr(key, value)
        return study.tell(trial, merit(facts["valid"]) if state == TrialState.COMPLETE else None, state)

    def _winner(self, study: optuna.Study) -> Tuned:
        if not study.get_trials(states=[TrialState.COMPLETE]):
            errors = [trial.user_attrs["error"] for trial in study.trials if "error" in trial.user_attrs]
            raise InputError(f"Every trial failed. The last: {errors[-1]}")
        settings = self.settings
        if unmet := settings.eval.unmet_limit(study.best_trial.user_attrs["valid"]):
            raise InputError(unmet)
        named_above = ("model.name", "model._target_", "loss.name", "loss._target_", "sampler.name", "sampler._target_")
        recipe = {
            key: x
            for key, x in settings.recipe().items()
            if key not in (*named_above, "refit") and not key.startswith("perturb.")
        }
        given = {key: x for key, x in recipe.items() if settings.differs(key)}
        chosen = self.inherited | given | values_of(study.best_trial)
        return Tuned(
            format=FORMAT,
            model=settings.model.name,
            loss=settings.loss.name,
            sampler=settings.sampler.name,
            dataset=self.split.name,
            split=self.split.split_hash,
            select=settings.eval.select,
            validation=study.best_value,
            trials=len(finished_trials(study)),
            minutes=round(seconds_spent(study) / 60, 1),
            settings=chosen,
            target=settings.model.target,
            defaults={key: x for key, x in recipe.items() if key not in chosen},
        )

    def on_edge(self, winner: Tuned) -> list[str]:
        """The settings whose best value lies at an end of their range, where a wider one might do better."""
        edges = []
        for key in self.space:
            choice, value = (self.settings.search or {})[key], winner.settings.get(key)
            if isinstance(choice, Range) and isinstance(value, int | float):
                scale = math.log if choice.log else float
                place = (scale(value) - scale(choice.low)) / (scale(choice.high) - scale(choice.low))
                edges += [key] * (not 0.05 < place < 0.95)
        return edges


def _space(settings: Settings) -> dict[str, BaseDistribution]:
    """The model's search space, less what the command line or a variant's file fixes, and what has no use here."""
    space: dict[str, BaseDistribution] = {}
    flat = settings.flat()
    for key, choice in (settings.search or {}).items():
        if key in settings.pinned and settings.differs(f"search.{key}"):
            raise InputError(
                f"{key} is set here or in a variant's file. To search it, unset it or list it under `search`."
            )
        if choice is None or key in settings.pinned:
            continue
        if key not in flat and key.startswith(("loss.", "sampler.")):
            continue
        for value in (choice.low, choice.high) if isinstance(choice, Range) else choice:
            with_checked_components(settings.changed({key: value}))
        try:
            space[key] = (
                FloatDistribution(**dict(choice)) if isinstance(choice, Range) else CategoricalDistribution(choice)
            )
        except ValueError as error:
            raise InputError(f"The search space of {key} is wrong: {error}") from None
    if not space:
        raise InputError(
            f"{settings.model.name} has nothing left to tune. Its YAML file can list settings under `search`."
        )
    return space
