"""A whole report: its sections, and its folder of files."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

import polars as pl

from recsys.errors import InputError
from recsys.files import HASH_LENGTH, atomic, hash_file, read_json, write_json
from recsys.reporting.document import Cell, Plot, Section, Table
from recsys.reporting.results import Comparison, collect, compare
from recsys.reporting.tables import comparison_tables, require_model
from recsys.runs.folder import OUTPUTS, slug

QUICK_ANALYSIS_CELLS = 4e8  # users × items, summed over the rows
OWN_FILES = ".report.json"


def build(
    paths: Sequence[Path], with_plots: bool, model: str | None = None, test: str = "users", analyses: bool | None = None
) -> list[Section]:
    """`analyses=None` makes them only where they take a few seconds."""
    runs, left_out = collect(paths)
    if not runs:
        reasons = "".join(f"\n  {path}: {reason}" for path, reason in left_out[:10])
        raise InputError(f"There is no finished run to report on.{reasons}")
    comparisons = compare(runs)
    require_model(comparisons, model)
    is_quick = sum(map(_cells, comparisons)) <= QUICK_ANALYSIS_CELLS
    sections = []
    for comparison in comparisons:
        tables = comparison_tables(comparison, model, test)
        if analyses is None and not is_quick:
            hint = "The ranks of likes and dislikes, and recall by group, take longer at this size: add --analyses."
            tables[0] = replace(tables[0], hint=hint)
        sections.append(_section(comparison, tables, with_plots, is_quick if analyses is None else analyses))
    if left_out:
        rows = [[Cell(str(path)), Cell(reason)] for path, reason in left_out]
        sections.append(Section("runs", [Table("left-out", "Left out", ["Run", "Why"], rows, text_columns=2)], []))
    return sections


def report(
    *runs: str | PathLike,
    out: str | PathLike | None = None,
    model: str | None = None,
    test: Literal["users", "seeds"] = "users",
    analyses: bool | None = None,
    overwrite: bool = False,
) -> dict[str, pl.DataFrame]:
    """The tables on these run or sweep folders, by names such as "ratings/results". `out` gets the files.

    The arguments are the flags of `recsys report`. Each table's notes, such as on training that was cut short, are
    under its name plus "/notes".
    """
    from recsys.reporting.formats import frame

    if test not in ("users", "seeds") or not all(isinstance(run, str | PathLike) for run in runs):
        raise InputError("report takes folders, such as those of Trained.save, and test='users' or 'seeds'.")
    sections = build([Path(run) for run in runs] or [OUTPUTS], out is not None, model, test, analyses)
    if out is not None:
        write(sections, Path(out), overwrite)
    tables = {f"{section.name}/{table.name}": table for section in sections for table in section.tables}
    notes = {f"{name}/notes": pl.DataFrame({"note": table.notes}) for name, table in tables.items() if table.notes}
    return {name: frame(table) for name, table in tables.items()} | notes


def _cells(comparison: Comparison) -> int:
    dataset = comparison.example.manifest["dataset"]
    return len(comparison.rows) * dataset["users"] * dataset["items"]


def _section(comparison: Comparison, tables: list[Table], with_plots: bool, with_study: bool) -> Section:
    # Matplotlib and torch take seconds to import, and a report in the terminal may need neither.
    plots: list[Plot] = []
    if with_plots:
        from recsys.reporting.drawing import plot_style
        from recsys.reporting.plots import comparison_plots

        with plot_style():
            plots += comparison_plots(comparison)
    if with_study:
        from recsys.reporting.drawing import plot_style
        from recsys.reporting.study import study

        with plot_style():
            more_tables, more_plots = study(comparison, with_plots)
        tables, plots = tables + more_tables, plots + more_plots
    return Section(comparison.name, tables, plots)


def _file_name(text: str) -> str:
    return re.sub("_+", "_", slug(text.replace("−", "minus"))).strip("_.")


def write(sections: list[Section], folder: Path, overwrite: bool = False) -> None:
    """The unedited files of an earlier report in the folder are replaced. Others are only if `overwrite` says so."""
    from recsys.reporting import formats

    files: dict[str, bytes] = {}

    def unused_stem(kind: str, section: Section, name: str) -> str:
        stem = f"{kind}/{_file_name(section.name)}-{_file_name(name)}"
        while any(taken.lower().rpartition(".")[0] == stem.lower() for taken in files):
            stem += "_"
        return stem

    pages = []
    for section in sections:
        for table in section.tables:
            stem = unused_stem("tables", section, table.name)
            files |= {f"{stem}.csv": formats.csv(table).encode(), f"{stem}.tex": formats.latex(table).encode()}
            pages.append(formats.markdown(table))
        for plot in section.plots:
            stem = unused_stem("plots", section, plot.name)
            files |= {f"{stem}.png": plot.png, f"{stem}.pdf": plot.pdf}
            pages.append(f"![{formats.markdown_text(plot.name)}]({stem}.png)\n\n{formats.markdown_text(plot.title)}\n")
    files["report.md"] = "\n".join(["# Results\n", *pages]).encode()
    files["report.tex"] = formats.latex_document([table for section in sections for table in section.tables]).encode()
    files["report.html"] = formats.html(sections).encode()

    index = folder / OWN_FILES
    ours = _unedited_files(folder)
    if not overwrite and (foreign := [name for name in files if name not in ours and (folder / name).exists()]):
        raise InputError(
            f"{folder / foreign[0]} is not as an earlier report wrote it, so it is kept. "
            "Choose another --out, or add --overwrite."
        )
    hashes = {name: [hashlib.sha256(content).hexdigest()[:HASH_LENGTH]] for name, content in files.items()}
    # Both versions of each file are ours until the new ones are all written.
    write_json(index, {name: ours.get(name, []) + hashes.get(name, []) for name in ours | hashes})
    for name, content in files.items():
        with atomic(folder / name) as draft:
            draft.write_bytes(content)
    for path in folder.glob("*/*"):
        if path.relative_to(folder).as_posix() in set(ours) - set(files):
            path.unlink()
    write_json(index, hashes)


def _unedited_files(folder: Path) -> dict[str, list[str]]:
    """Those of an earlier report, each with its hash. An index that is a plain list has no hashes to check."""
    listed = read_json(folder / OWN_FILES) if (folder / OWN_FILES).exists() else {}
    found = {name: hash_file(folder / name) for name in listed if (folder / name).is_file()}
    return {name: [now] for name, now in found.items() if isinstance(listed, list) or now in listed[name]}
