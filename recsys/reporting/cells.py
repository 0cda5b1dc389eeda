"""How a setting and its results appear in any table."""

from recsys.reporting.document import Cell, number
from recsys.reporting.results import Setting


def result_cell(setting: Setting, metric: str, part: str = "test") -> Cell:
    return number(setting.mean(part, metric), spread=setting.spread(part, metric))


def name_cell(label: str, setting: Setting) -> Cell:
    return Cell(label, cut_short=setting.is_cut_short)
