"""How each model's accuracy moves as its training edges are perturbed."""

from dataclasses import dataclass, replace

from recsys.reporting import cautions
from recsys.reporting.comparison import Comparison, Row, Setting
from recsys.reporting.document import CUT_SHORT, MISSING, Cell, Table
from recsys.reporting.run import UNPERTURBED, Perturbation, Run, grouped
from recsys.reporting.standings import change, placed_cells
from recsys.reporting.words import joined, percent, perturbation_title


@dataclass(frozen=True)
class Curves:
    """Holds every model's curve along one key of `perturb`."""

    key: str
    held: Perturbation  # what else is perturbed, alike at every level
    levels: dict[float, Comparison]  # from the mildest

    @property
    def name(self) -> str:
        words = [self.key, *(f"{key}={value:g}" for key, value in self.held)]
        return "-".join(["robustness", *words]).replace("perturb.", "")

    @property
    def mildest(self) -> Comparison:
        return next(iter(self.levels.values()))

    @property
    def harshest(self) -> Comparison:
        return next(reversed(self.levels.values()))

    @property
    def rows(self) -> list[Row]:
        """Returns the rows that were run on perturbed edges."""
        rows = {row.name: row for level in self.levels.values() for row in level.rows if row.example.perturbation}
        return sorted(rows.values(), key=lambda row: row.position)

    @property
    def runs(self) -> list[Run]:
        return [run for row in self.rows for setting in self.points(row.name).values() for run in setting.runs]

    def points(self, name: str) -> dict[float, Setting]:
        return {value: row.chosen for value, level in self.levels.items() if (row := level.row(name))}

    def change(self, name: str) -> Cell:
        """Returns the change from the mildest level to the harshest."""
        last = self.harshest.row(name) if len(self.levels) > 1 else None
        return change(last, self.mildest.row(name), self.mildest.select) if last else Cell(MISSING)

    def title(self, comparison: Comparison) -> str:
        held = f", with {perturbation_title(self.held, comparison.config.labels)}" * bool(self.held)
        metric = comparison.metric_title(comparison.select)
        return f"Test {metric} on {comparison.label} by the share of {comparison.setting_title(self.key)}{held}"

    def conditions(self) -> list[str]:
        """Describes what else differs along a curve, apart from the perturbation."""
        sentences = []
        for row in self.rows:
            along = replace(row, settings=list(self.points(row.name).values()))
            if keys := list(map(self.mildest.setting_title, along.varied)):
                sentences.append(f"{row.label} also differs in {joined(keys)} between levels.")
        if len(draws := {run.settings.perturb.seed for run in self.runs if run.perturbation}) > 1:
            sentences.append(f"The runs on up to {len(draws)} draws of the perturbation are pooled.")
        return sentences


def _pooled(draws: list[Comparison], main: Comparison) -> Comparison:
    """Pools the runs of one level. A row keeps the setting that the main table chose, wherever that was run."""

    def kept(row: Row) -> Setting:
        usual = (main.row(row.name) or row).example.recipe
        return next((setting for setting in row.settings if setting.runs[0].recipe == usual), row.chosen)

    rows = grouped((row for draw in draws for row in draw.rows), lambda row: row.name).values()
    pooled = [replace(own[0], settings=[Setting([run for row in own for run in kept(row).runs])]) for own in rows]
    return replace(main, rows=pooled, perturbed=[])


def _without(perturbation: Perturbation, key: str) -> Perturbation:
    return tuple(pair for pair in perturbation if pair[0] != key)


def curves_of(comparison: Comparison) -> list[Curves]:
    if not comparison.perturbed:
        return []
    draws = grouped([comparison, *comparison.perturbed], lambda x: _without(x.example.perturbation, "perturb.seed"))
    levels = {level: _pooled(own, comparison) for level, own in draws.items()}

    def along(key: str, members: list[Perturbation]) -> Curves:
        by_value = {dict(level).get(key, UNPERTURBED[key]): levels[level] for level in members}
        values = sorted(by_value, key=lambda value: abs(value - UNPERTURBED[key]))
        return Curves(key, _without(members[0], key), {value: by_value[value] for value in values})

    lines = [
        (key, members)
        for key in UNPERTURBED
        for members in grouped(levels, lambda level: _without(level, key)).values()  # noqa: B023
        if len(members) > 1
    ]
    on_a_line = {level for _, members in lines for level in members}
    lone = [(level[-1][0], [level]) for level in levels if level and level not in on_a_line]
    return [along(key, members) for key, members in lines + lone]


def robustness_tables(comparison: Comparison) -> list[Table]:
    return [_table(comparison, curves) for curves in curves_of(comparison)]


def _table(comparison: Comparison, curves: Curves) -> Table:
    columns, names = [], {row.name for row in curves.rows}
    for level in curves.levels.values():
        shown = [row for row in level.rows if row.name in names]
        cells = placed_cells(replace(level, rows=shown), comparison.select)
        columns.append({row.name: replace(cells[row.name], cut_short=row.chosen.is_cut_short) for row in shown})
    rows = [
        [Cell(row.name, words=row.label), *(x.get(row.name, Cell(MISSING)) for x in columns), curves.change(row.name)]
        for row in curves.rows
    ]
    legend = [
        "Only the training edges are changed. Mean ± standard deviation over seeds; the best is in bold and the "
        "second underlined. Change is from the first column to the last.",
        *curves.conditions(),
        *[f"{CUT_SHORT} Training was cut short."] * any(run.cut_short for run in curves.runs),
    ]
    notes = [*cautions.training(curves.runs), *cautions.mixed_code(curves.runs)]
    header = ["Model", *map(percent, curves.levels), "Change"]
    return Table(curves.name, curves.title(comparison), header, rows, notes, legend, "Robustness")
