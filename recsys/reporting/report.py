"""A whole report, from folders of runs to its sections."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import polars as pl

from recsys.errors import InputError
from recsys.reporting.comparison import Comparison
from recsys.reporting.config import ConfigError, read_config
from recsys.reporting.document import Cell, Plot, Section, Table
from recsys.reporting.findings import findings
from recsys.reporting.formats import frame
from recsys.reporting.output import write
from recsys.reporting.paper import datasets_across, models_across
from recsys.reporting.results import collect, compare
from recsys.reporting.selection import with_known_names
from recsys.reporting.standings import featured_row
from recsys.reporting.tables import comparison_tables
from recsys.runs.folder import OUTPUTS

QUICK_ANALYSIS_CELLS = 4e8  # users × items, summed over the rows

ConfigSource = str | PathLike | Mapping[str, Any] | None


def build(
    paths: Sequence[Path],
    with_plots: bool,
    model: str | None = None,
    test: str | None = None,
    analyses: bool | None = None,
    config: ConfigSource = None,
) -> list[Section]:
    """`model` and `test` beat the config. `analyses=None` makes them only where they take a few seconds."""
    try:
        comparisons, left_out = _compared(paths, config, {"featured": model, "test": test})
    except ConfigError as error:
        raise InputError(f"{config if isinstance(config, str | PathLike) else 'config'}: {error}") from None
    is_quick = sum(map(_cells, comparisons)) <= QUICK_ANALYSIS_CELLS
    sections = [Section("paper", "For the paper", [datasets_across(comparisons), models_across(comparisons)])]
    for comparison in comparisons:
        tables = comparison_tables(comparison)
        if analyses is None and not is_quick:
            hint = "The ranks of likes and dislikes, and recall by group, take longer at this size: add --analyses."
            tables[0] = replace(tables[0], hint=hint)
        sections.append(_section(comparison, tables, with_plots, is_quick if analyses is None else analyses))
    if left_out:
        rows = [[Cell(what), Cell(reason)] for what, reason in left_out]
        table = Table("left-out", "Left out", ["Run", "Why"], rows, topic="Left out", text_columns=2, wraps=True)
        sections.append(
            Section("runs", "Runs", [table], findings=["Some runs were left out. The last table says why."])
        )
    return sections


def _compared(
    paths: Sequence[Path], source: ConfigSource, flags: dict[str, str | None]
) -> tuple[list[Comparison], list[tuple[str, str]]]:
    """The comparisons, and what is in none of them, with the reason."""
    config = read_config(source).model_copy(update={key: value for key, value in flags.items() if value is not None})
    runs, left_out = collect(paths)
    if not runs:
        reasons = "".join(f"\n  {path}: {reason}" for path, reason in left_out[:10])
        raise InputError(f"There is no finished run to report on.{reasons}")
    comparisons = compare(runs, with_known_names(config, runs))
    if config.featured is not None and not any(map(featured_row, comparisons)):
        known = "; ".join(dict.fromkeys(row.name for comparison in comparisons for row in comparison.rows))
        if flags["featured"] is None:
            raise ConfigError(f"featured: {config.featured} is not among the rows, which are: {known}.")
        raise InputError(f"--model {config.featured} is not among these runs, which have: {known}.")
    shown = {run.folder for main in comparisons for level in (main, *main.perturbed) for run in level.runs}
    unnamed = dict.fromkeys(f"{run.method} on {run.dataset}" for run in runs if run.folder not in shown)
    omitted = [(f"Runs of {what}", "not named in the config") for what in unnamed]
    return comparisons, [(str(path), reason) for path, reason in left_out] + omitted


def report(
    *runs: str | PathLike,
    out: str | PathLike | None = None,
    config: ConfigSource = None,
    model: str | None = None,
    test: Literal["users", "seeds"] | None = None,
    analyses: bool | None = None,
    overwrite: bool = False,
) -> dict[str, pl.DataFrame]:
    """Compares runs, and returns each table as a DataFrame, under a name such as "ratings/results".

    - `runs` are the folders of runs or sweeps. With none, it reads `outputs/`.
    - `out` is a folder for the page, the LaTeX and the plots. `overwrite` replaces edited files there.
    - `config` is a YAML file or a dict that chooses the rows, their names and the metrics.
    - `model` names the featured row, and `test` says whether significance is over "users" or "seeds".
    - `analyses` says whether to load the models and analyse their ranks. By default it does where that is quick.

    The notes on a table, such as on training that was cut short, are under its name plus "/notes". The page's
    opening sentences are under "findings".
    """
    if test not in (None, "users", "seeds") or not all(isinstance(run, str | PathLike) for run in runs):
        raise InputError("report takes folders, such as those of Trained.save, and test='users' or 'seeds'.")
    sections = build([Path(run) for run in runs] or [OUTPUTS], out is not None, model, test, analyses, config)
    if out is not None:
        write(sections, Path(out), overwrite)
    tables = {f"{section.name}/{table.name}": table for section in sections for table in section.tables}
    notes = {f"{name}/notes": pl.DataFrame({"note": x.remarks}) for name, x in tables.items() if x.remarks}
    found = [{"about": section.title, "finding": text} for section in sections for text in section.findings]
    return {name: frame(table) for name, table in tables.items()} | notes | {"findings": pl.DataFrame(found)}


def _cells(comparison: Comparison) -> int:
    dataset = comparison.example.manifest["dataset"]
    return len(comparison.rows) * dataset["users"] * dataset["items"]


def _section(comparison: Comparison, tables: list[Table], with_plots: bool, with_study: bool) -> Section:
    # Matplotlib and torch take seconds to import, and a report in the terminal may need neither.
    plots: list[Plot] = []
    if with_plots:
        from recsys.reporting.drawing import plot_style
        from recsys.reporting.plots import comparison_plots
        from recsys.reporting.sweep_plots import sweep_plots

        with plot_style():
            plots += [*comparison_plots(comparison), *sweep_plots(comparison)]
    if with_study and comparison.example.settings.eval.candidates == "catalogue":  # its ranks are of the catalogue
        from recsys.reporting.drawing import plot_style
        from recsys.reporting.study import study

        with plot_style():
            more_tables, more_plots = study(comparison, with_plots)
        tables, plots = tables + more_tables, plots + more_plots
    return Section(comparison.name, comparison.label, tables, plots, findings(comparison))
