"""Which runs make each dataset and each row of a report, and what those are called."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from recsys.data.account import listed
from recsys.reporting.config import Choice, ConfigError, DatasetChoice, ReportConfig, RowChoice
from recsys.reporting.run import Run, grouped
from recsys.reporting.words import GRAPH_NAMES, metric_title, setting_title, value_title
from recsys.runs.folder import RunFolder
from recsys.settings.messages import suggest

ROW_KEYS = ("sampler.name", "loss.name", "graph.edges")  # a model with another of these is another method
TRUTH_KEYS = ("dataset.", "split.", "eval.", "refit")  # those that may make another ground truth


class Dataset(NamedTuple):
    name: str
    label: str
    runs: list[Run]
    is_labelled: bool = False  # by the user


class RowName(NamedTuple):
    name: str
    label: str


def _among(names: Iterable[str], wanted: str) -> str:
    known = list(dict.fromkeys(names))
    return f"is not among these runs.{suggest(wanted.lower(), known)} They have: {listed(known, 30)}."


def _matching(runs: Sequence[Run], choice: Choice, who: str) -> list[Run]:
    """Returns the runs that match `where`. A run that lacks a key, as one of another loss may, does not match."""
    for key, value in choice.where.items():
        if not (having := [run for run in runs if key in run.flat]):
            raise ConfigError(f"{who} has no setting {key}.{suggest(key, runs[0].flat)} A run's config.yaml has them.")
        if not (runs := [run for run in having if run.flat[key] == value]):
            values = listed(list(dict.fromkeys(str(run.flat[key]) for run in having)))
            raise ConfigError(f"No run of {who} has {key}={value}. Run it, or choose from: {values}.")
    return list(runs)


def _differing(groups: Sequence[Sequence[Run]], starts: tuple[str, ...]) -> list[str]:
    """The keys that tell these groups apart."""
    keys = [key for key in groups[0][0].choices if key.startswith(starts)]
    values = {key: [frozenset(str(run.choices.get(key)) for run in group) for group in groups] for key in keys}
    return [key for key, found in values.items() if len(set(found)) > 1 and all(len(one) == 1 for one in found)]


def _numbered(names: Sequence[str]) -> list[str]:
    return [name + f" ({names[: at + 1].count(name)})" * (names.count(name) > 1) for at, name in enumerate(names)]


def chosen_datasets(runs: Sequence[Run], config: ReportConfig) -> list[Dataset]:
    """Groups the runs into datasets, each with one ground truth."""
    if config.datasets:
        groups = [_runs_of_dataset(runs, choice) for choice in config.datasets]
        given = [choice.label for choice in config.datasets]
    else:
        groups = list(grouped(runs, lambda run: run.ground_truth).values())
        given = [None] * len(groups)
    names = _numbered([group[0].dataset for group in groups])
    labels = _numbered([label or group[0].dataset_label for label, group in zip(given, groups, strict=True)])
    return list(map(Dataset, names, labels, groups, map(bool, given)))


def _runs_of_dataset(runs: Sequence[Run], choice: DatasetChoice) -> list[Run]:
    if not (own := [run for run in runs if run.dataset == choice.dataset]):
        raise ConfigError(f"The dataset {choice.dataset} {_among((run.dataset for run in runs), choice.dataset)}")
    first, *others = grouped(_matching(own, choice, choice.dataset), lambda run: run.ground_truth).values()
    if others:
        keys = _differing([first, *others], TRUTH_KEYS)
        remedy = f"Choose one, as in `where: {{{keys[0]}: {first[0].flat[keys[0]]}}}`" if keys else ""
        raise ConfigError(
            f"The runs on {choice.dataset} have {len(others) + 1} ground truths, which cannot share a column. "
            f"{remedy or 'Give only the folders of one'}."
        )
    return first


def named_rows(runs: Sequence[Run], config: ReportConfig) -> dict[RowName, set[RunFolder]]:
    """The rows in their order, each with its runs on all datasets, so that a row has one name in the whole report."""
    if config.rows:
        rows = [row for choice, own in _shared_out(runs, config.rows) for row in _chosen_rows(choice, own, config)]
    else:
        rows = [row for own in grouped(runs, lambda run: run.settings.model.name).values() for row in _methods(own)]
    names, labels = [name for (name, _), _ in rows], [label for (_, label), _ in rows]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ConfigError(f"Two rows are called {twice}. Give each a label of its own.")
    labels = [label + ", lists" * (own[0].is_given and labels.count(label) > 1) for (_, label), own in rows]
    return {
        RowName(name, f"{label} ({name})" if labels.count(label) > 1 else label): {run.folder for run in own}
        for name, label, (_, own) in zip(names, labels, rows, strict=True)
    }


def _methods(runs: Sequence[Run]) -> list[tuple[RowName, list[Run]]]:
    """Splits one model's runs into rows, by label, sampler, loss and training graph."""
    trained = [run for run in runs if not run.is_given]
    told_apart = [key for key in ROW_KEYS[:2] if len({run.recipe[key] for run in trained}) > 1]
    shows_graph = any(run.settings.graph.edges != "likes" for run in trained)
    has_labels = len({run.model_label for run in runs}) > 1
    rows = []
    for alike in grouped(
        runs, lambda run: (run.model_label, run.is_given or str([*map(run.recipe.get, ROW_KEYS)]))
    ).values():
        run = alike[0]
        more = [run.recipe[key] for key in told_apart] + [GRAPH_NAMES[run.settings.graph.edges]] * shows_graph
        more = ["lists"] * bool(trained) if run.is_given else more
        name = run.model_label if has_labels else run.settings.model.name
        rows.append((RowName(", ".join([name, *more]), ", ".join([run.model_label, *map(value_title, more)])), alike))
    return rows


def _shared_out(runs: Sequence[Run], choices: Sequence[RowChoice]) -> list[tuple[RowChoice, list[Run]]]:
    """Assigns each run to the most specific row that it matches, so a model's row never picks its own ablation."""
    matches = []
    for choice in choices:
        own = [run for run in runs if choice.model == run.settings.model.name]
        if not (own := own or [run for run in runs if choice.model == run.model_label]):
            raise ConfigError(f"The model {choice.model} {_among((x.settings.model.name for x in runs), choice.model)}")
        if key := next((key for key in choice.where if key.startswith(("perturb.", "dataset.", "split."))), None):
            raise ConfigError(f"{key} cannot differ between the rows of a column. Put it in a `where` of `datasets`.")
        matches.append(_matching(own, choice, choice.model))
    folders, shares = [{run.folder for run in own} for own in matches], []
    for at, choice in enumerate(choices):
        kept = folders[at]
        for other_at, other in enumerate(choices):
            if other_at == at or not folders[at] & folders[other_at] or other.where.keys() < choice.where.keys():
                continue
            if not choice.where.keys() < other.where.keys():
                raise ConfigError(
                    f"Rows {at + 1} and {other_at + 1} would share runs of {choice.model}. Tell them apart in `where`."
                )
            kept = kept - folders[other_at]
        if not kept:
            raise ConfigError(f"Every run of row {at + 1}, {choice.model}, belongs to another row. Run it, or drop it.")
        shares.append((choice, [run for run in matches[at] if run.folder in kept]))
    return shares


def _chosen_rows(choice: RowChoice, runs: list[Run], config: ReportConfig) -> list[tuple[RowName, list[Run]]]:
    methods = _methods(runs)
    if choice.label is None:
        where = {key: value for key, value in choice.where.items() if key != "graph.edges"}
        typed = "".join(f", {key}={value}" for key, value in where.items())
        read = "".join(f", {setting_title(key, config.labels)} = {value_title(x)}" for key, x in where.items())
        return [(RowName(name + typed, label + read), own) for (name, label), own in methods]
    if len(methods) > 1:
        key = next(iter(_differing([own for _, own in methods], ("model._target_", *ROW_KEYS))), "label")
        raise ConfigError(
            f"{choice.label} would be the best of several methods: {'; '.join(name for (name, _), _ in methods)}. "
            f"Choose one, as in `where: {{{key}: {runs[0].flat[key]}}}`."
        )
    return [(RowName(choice.label, choice.label), runs)]


def with_known_names(config: ReportConfig, runs: Sequence[Run]) -> ReportConfig:
    """Spells each metric as the runs do, and refuses a metric or setting that no run has."""
    metrics = list(dict.fromkeys(metric for run in runs for metric in run.metrics["test"]))
    kinds = [*metrics, *(metric.partition("@")[0] for metric in metrics)]
    keys = list({key: None for run in runs for key in run.choices})

    def known(name: str, names: Sequence[str], kind: str = "metric") -> str:
        spellings = {text.lower(): one for one in names for text in (metric_title(one, {}), one)}
        if found := name if name in names else spellings.get(name.lower()):
            return found
        remedy = "`recsys evaluate` scores a run again, with other cut-offs and today's metrics."
        if kind == "metric":
            raise ConfigError(f"The metric {name} {_among(metrics, name)} {remedy}")
        raise ConfigError(f"labels: no run has a {kind} {name}.{suggest(name, names)} Correct it, or drop it.")

    return config.model_copy(
        update={
            "metrics": list(dict.fromkeys(known(name, metrics) for name in config.metrics)),
            "labels": {known(key, kinds + keys, "metric or setting"): text for key, text in config.labels.items()},
        }
    )
