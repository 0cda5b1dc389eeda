"""Writing to one MLflow run, in such a way that a store which fails never stops the work."""

import json
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recsys.errors import InputError, Interrupted
from recsys.evaluation.metrics import logged_name
from recsys.runs.addresses import is_unsafe_for_this_job
from recsys.runs.folder import FAILED, KILLED
from recsys.runs.stores import StoreAwayError, announce, connect, experiment_id, explained, say_once
from recsys.settings.schema import Settings

if TYPE_CHECKING:
    from mlflow import MlflowClient

RUN_DIR_TAG, FOLDER_ID_TAG, KIND_TAG = "recsys.run_dir", "recsys.id", "recsys.kind"
FLUSH_SECONDS = 5
WAITING_SHARE = 0.05  # At most this share of the time is spent retrying a store that is down.
MAX_NAME_LENGTH, MAX_TAG_LENGTH, MAX_PARAMETER_LENGTH = 250, 5000, 6000  # MLflow's limits
# As parameters, these would be axes of MLflow's comparison. config.yaml has them.
_NOT_A_PARAMETER = re.compile(r".*\._target_|tracking\..*|(run|cache|data)_dir")

left_alone_until: dict[str, float] = {}  # for each store that did not answer


def status_after(error: BaseException) -> str:
    return KILLED if isinstance(error, Interrupted | KeyboardInterrupt | SystemExit) else FAILED


def as_code(lines: Iterable[str]) -> str:
    """A block of Markdown in which any text stays text."""
    return "\n".join(f"    {part}" for line in lines for part in line.splitlines())


class Tracker:
    """One MLflow run. With `tracking.uri=null` it does nothing.

    Making it refuses an address that is wrong, unless it is `lenient`. Nothing after that raises: a failure is said
    once, and kept in `problem`. Nothing that the run has already is sent again. `by_hand` is for a user's own call of
    `sync`, which reports for itself and is no job of a cluster.
    """

    def __init__(self, settings: Settings, lenient: bool = False, by_hand: bool = False) -> None:
        self.settings, self.uri, self.by_hand = settings, settings.tracking.uri, by_hand
        self.run_id = self.problem = ""
        self.tags: dict[str, str] = {}  # as the store has them, like the metrics and the parameters
        self.metrics: dict[str, float] = {}
        self._parameters: set[str] = set()
        self._opening: Callable[[MlflowClient], None] | None = None  # until it has succeeded
        self._experiment, self._started, self._flushed = "", time.time(), time.monotonic()
        self._is_unsafe = bool(self.uri and not by_hand and is_unsafe_for_this_job(self.uri))
        if self.uri:
            announce(self.uri)
        self._attempt(lambda _client: None, may_refuse=not lenient)

    def _attempt(self, action: Callable[["MlflowClient"], Any], may_refuse: bool = False) -> Any:
        if not self.uri:
            return None
        if self._is_unsafe:
            return self._note(f"A cluster's job does not write to {self.uri}, an SQLite file on a shared disk.")
        if time.monotonic() < left_alone_until.get(self.uri, 0):
            self.problem = self.problem or f"The MLflow store at {self.uri} does not answer."
            return None
        import mlflow  # noqa: F401  (here, so that its seconds do not count as waiting)

        began = time.monotonic()
        try:
            with explained(self.uri):
                self._experiment = self._experiment or experiment_id(self.uri, self.settings.tracking.experiment)
                if self._opening:
                    self._opening(connect(self.uri))
                    self._opening = None
                return action(connect(self.uri))
        except InputError as error:
            if isinstance(error, StoreAwayError):
                left_alone_until[self.uri] = began + (time.monotonic() - began) / WAITING_SHARE
            elif may_refuse:
                raise InputError(f"{error}\nCheck tracking.uri; tracking.uri=null turns it off.") from None
            return self._note(str(error))

    def _note(self, problem: str) -> None:
        self.problem = problem
        if not self.by_hand:
            say_once(f"Warning: {problem} The work goes on.")

    def _search(self, identity: str, client: "MlflowClient") -> Any:
        query = f"tags.`{FOLDER_ID_TAG}` = '{_plain(identity)}'"
        return next(iter(client.search_runs([self._experiment], query, max_results=1)), None)

    def id_of(self, identity: str) -> str | None:
        """Returns the MLflow id of another run, such as a parent."""
        run = self._attempt(partial(self._search, identity))
        return run.info.run_id if run else None

    def open(
        self,
        identity: str,
        name: str,
        parameters: Mapping[str, Any],
        tags: Mapping[str, str | None],
        started: float | None = None,
        running: bool = True,
    ) -> None:
        """Take up the run of this identity, or make it. If the store is away, that is done once it answers."""
        name, began = name[:MAX_NAME_LENGTH], int(1000 * (started or time.time()))

        def opening(client: "MlflowClient") -> None:
            own = {FOLDER_ID_TAG: _plain(identity)} | {key: text for key, text in tags.items() if text}
            run = self._search(identity, client) or client.create_run(self._experiment, began, own, name)
            self.run_id, self._started = run.info.run_id, run.info.start_time / 1000
            self.tags, self.metrics, self._parameters = run.data.tags, run.data.metrics, set(run.data.params)
            status = "RUNNING" if running else run.info.status
            if (run.info.status, run.info.run_name) != (status, name):
                client.update_run(self.run_id, status, name)
            self._set_tags(tags, client)
            self._log_parameters(parameters, client)

        self._opening, self.problem = opening, ""
        self._attempt(lambda _client: None)

    def set_tags(self, tags: Mapping[str, str | None]) -> None:
        """A tag whose value is None is removed."""
        self._attempt(partial(self._set_tags, tags))

    def _set_tags(self, tags: Mapping[str, str | None], client: "MlflowClient") -> None:
        for key, text in tags.items():
            if text and self.tags.get(key) != (text := text[:MAX_TAG_LENGTH]):
                client.set_tag(self.run_id, key, text)
                self.tags[key] = text
            elif not text and self.tags.pop(key, ""):
                client.delete_tag(self.run_id, key)

    def describe(self, markdown: str) -> None:
        self.set_tags({"mlflow.note.content": markdown})

    def _log_parameters(self, parameters: Mapping[str, Any], client: "MlflowClient") -> None:
        from mlflow.entities import Param

        fresh = [  # MLflow refuses a new value for a parameter
            Param(key, str(value)[:MAX_PARAMETER_LENGTH])
            for key, value in parameters.items()
            if key not in self._parameters and value not in (None, []) and not _NOT_A_PARAMETER.fullmatch(key)
        ]
        client.log_batch(self.run_id, params=fresh)

    def _log_points(self, points: Sequence[tuple[str, float, float, int]], client: "MlflowClient") -> None:
        """Each has a name, a value, a time and a step."""
        from mlflow.entities import Metric

        metrics = [Metric(logged_name(name), value, int(1000 * at), step) for name, value, at, step in points]
        client.log_batch(self.run_id, metrics)
        self.metrics |= {metric.key: metric.value for metric in metrics}

    def log(self, steps: Sequence[tuple[int, Mapping[str, float]]]) -> None:
        """Results, each at its step. MLflow charts those of step 0 as bars."""

        def send(client: "MlflowClient") -> None:
            points = [(name, float(value), time.time(), step) for step, row in steps for name, value in row.items()]
            # Compared as text, in which NaN equals itself.
            self._log_points([x for x in points if str(self.metrics.get(logged_name(x[0]))) != str(x[1])], client)

        self._attempt(send)

    def log_curves(self, history: Sequence[Mapping[str, float]], flush: bool = False) -> None:
        """Each epoch once, though a resumed run may go over some again. Short epochs are sent together."""
        if flush or time.monotonic() - self._flushed > FLUSH_SECONDS:
            score = f"valid/{self.settings.eval.select}"
            if flush or any(score in record for record in history):
                self._attempt(partial(self._log_curves, history, score))
                self._flushed = time.monotonic()

    def _log_curves(self, history: Sequence[Mapping[str, float]], score: str, client: "MlflowClient") -> None:
        # An epoch's time follows from the durations, so it is the same whenever the epoch is sent.
        seconds = accumulate(sum(x for name, x in record.items() if name.startswith("seconds/")) for record in history)
        points, best = [], -float("inf")
        for record, elapsed in zip(history, seconds, strict=True):
            best = max(best, record.get(score, best))
            if record["epoch"] > self.metrics.get("epoch", 0):
                values = {**record, f"best_{score}": best} if score in record else record
                points += [(name, x, self._started + elapsed, int(record["epoch"])) for name, x in values.items()]
        # MLflow's comparison opens on the first metric that was logged. `epoch` says how far the store has come.
        self._log_points(sorted(points, key=lambda x: {f"best_{score}": 0, "epoch": 2}.get(x[0], 1)), client)

    def log_outcome(self, history: Sequence[Mapping[str, float]], epochs: int, results: Mapping[str, float]) -> None:
        """The rest of the curves, and the results. The best validation score is a curve too, which ends in it."""
        self.log_curves(history, flush=True)
        curve, bars = f"best_valid/{self.settings.eval.select}", dict(results)
        self.log([(epochs, {curve: bars.pop(curve)} if curve in bars else {}), (0, bars)])

    def log_dataset(self, manifest: Mapping[str, Any]) -> None:
        def send(client: "MlflowClient") -> None:
            from mlflow.entities import Dataset, DatasetInput

            about, profile = manifest["dataset"], json.dumps(manifest["dataset"])
            dataset = Dataset(about["name"], manifest["hashes"]["split"], "code", '{"tags": {}}', profile=profile)
            client.log_inputs(self.run_id, [DatasetInput(dataset, [])])

        self._attempt(send)

    def log_file(self, file: Path, under: str | None = None) -> None:
        self._attempt(lambda client: client.log_artifact(self.run_id, str(file), under))

    def log_text(self, text: str, name: str) -> None:
        self._attempt(lambda client: client.log_text(self.run_id, text, name))

    def close(self, status: str, seconds: float | None = None) -> None:
        """`seconds` is how long the work took, if it did not end just now."""

        def send(client: "MlflowClient") -> None:
            ended = time.time() if seconds is None else self._started + seconds
            client.set_terminated(self.run_id, status.upper(), int(1000 * ended))

        if self.run_id or self._opening:
            self._attempt(send)


def _plain(identity: str) -> str:
    """Makes an id that was read from a folder safe to use in a query."""
    return re.sub(r"[^\w-]", "_", identity)
