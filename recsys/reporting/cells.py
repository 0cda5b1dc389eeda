"""How a setting and its results appear in any table."""

from recsys.reporting.comparison import SIGN_AUC, Comparison, Row, Setting
from recsys.reporting.document import Cell, number

LIKE_RATE = Cell("like_rate", words="Item like rate")  # the baseline of sign AUC


def result_cell(setting: Setting, metric: str, part: str = "test", digits: int = 4) -> Cell:
    return number(setting.mean(part, metric), f".{digits}f", setting.spread(part, metric))


def name_cell(row: Row) -> Cell:
    return Cell(row.name, words=row.label, cut_short=row.chosen.is_cut_short)


def like_rate_cell(comparison: Comparison, metric: str) -> Cell:
    return number(comparison.like_rate_auc, f".{comparison.config.digits}f") if metric == SIGN_AUC else Cell("")
