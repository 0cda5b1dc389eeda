"""From folders to comparisons: which runs count, and where each of them stands."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from recsys.errors import InputError
from recsys.files import hash_json
from recsys.reporting import words
from recsys.reporting.comparison import Comparison, Row, Setting
from recsys.reporting.config import ReportConfig
from recsys.reporting.run import UNPERTURBED, Perturbation, Run, grouped
from recsys.reporting.selection import RowName, chosen_datasets, named_rows
from recsys.runs.folder import FINISHED, INDEX, RunFolder, find_runs, read_index
from recsys.runs.identity import conflicts


def collect(paths: Iterable[Path]) -> tuple[list[Run], list[tuple[Path, str]]]:
    """The finished runs under these folders, and the others with the reason why each is left out."""
    runs, left_out = [], []
    folders: dict[Path, RunFolder] = {}
    outdated: set[Path] = set()  # in a sweep's folder, but not among the jobs of its latest command
    for path in paths:
        found = find_runs(path)
        for index in path.rglob(INDEX):  # a job that was refused, or never reached, has no folder
            jobs = dict.fromkeys(read_index(index.parent)["jobs"].values())
            left_out += [(index.parent / job, "never started") for job in jobs if not (index.parent / job).exists()]
            outdated |= {entry.resolve() for entry in index.parent.iterdir() if entry.name not in jobs}
        if not found and not (path / INDEX).exists():
            left_out.append((path, "holds no run"))
        folders |= {folder.path.resolve(): folder for folder in found}
    for folder in folders.values():
        try:
            manifest = folder.manifest()
            if manifest["status"] == FINISHED:
                runs.append(Run(folder, folder.settings(), manifest, folder.metrics()))
            else:
                reason = "unfinished" if manifest["status"] == "running" else manifest["status"]
                left_out.append((folder.path, f"{reason}: {manifest['error']}" if manifest.get("error") else reason))
        except InputError as error:
            left_out.append((folder.path, str(error)))

    kept: list[Run] = []
    runs.sort(key=lambda run: (run.folder.path.resolve() not in outdated, run.manifest["created"]))
    for alike in grouped(reversed(runs), lambda run: (run.ground_truth, run.perturbation, _recipe_key(run))).values():
        seeds: dict[int, Run] = {}
        for run in alike:  # from the most current
            if names := conflicts([run.manifest, alike[0].manifest]):
                left_out.append((run.folder.path, f"used another version of {', '.join(names)}"))
            elif (repeat := seeds.setdefault(run.settings.seed, run)) is not run:  # a repeat is no further seed
                left_out.append((run.folder.path, f"repeated by {repeat.folder.path.name}"))
        kept += seeds.values()
    return sorted(kept, key=lambda run: run.manifest["created"]), left_out


def _recipe_key(run: Run) -> str:
    return hash_json(run.recipe)


def compare(runs: list[Run], config: ReportConfig | None = None) -> list[Comparison]:
    """One for each ground truth, or for each dataset of the config."""
    config = config or ReportConfig()
    datasets = chosen_datasets(runs, config)
    row_names = named_rows([run for dataset in datasets for run in dataset.runs], config)

    def rows_of(own: Sequence[Run]) -> list[Row]:
        rows = [(name, [run for run in own if run.folder in folders]) for name, folders in row_names.items()]
        return [_row(name, position, alike) for position, (name, alike) in enumerate(rows) if alike]

    comparisons = []
    for dataset in datasets:
        by_level = grouped(dataset.runs, lambda run: run.perturbation)
        levels = [rows for level in sorted(by_level, key=_severity) if (rows := rows_of(by_level[level]))]
        if levels:
            main, *others = (Comparison(dataset.name, dataset.label, rows, config) for rows in levels)
            if (level := main.example.perturbation) and not dataset.is_labelled:
                main = replace(main, label=f"{main.label} ({words.perturbation_title(level, config.labels)})")
            comparisons.append(replace(main, perturbed=others))
    return comparisons


def _severity(perturbation: Perturbation) -> tuple[float, Perturbation]:
    shares = (abs(value - UNPERTURBED[key]) for key, value in perturbation if key in UNPERTURBED)
    return sum(shares), perturbation


def _row(name: RowName, position: int, runs: list[Run]) -> Row:
    by_seed = sorted((replace(run, row_label=name.label) for run in runs), key=lambda run: run.settings.seed)
    settings = [Setting(seeds) for seeds in grouped(by_seed, _recipe_key).values()]
    return Row(*name, position, sorted(settings, key=lambda setting: -setting.merit))
