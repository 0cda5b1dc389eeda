"""What a report shows, as plain values."""

from pathlib import Path

from recsys.reporting.report import build

USERS = 40  # of a made-up run


def points(axes):
    """Of each series with error bars, by its label."""
    return {series.get_label(): series.lines[0].get_xydata().tolist() for series in axes.containers}


def printed(table):
    return [[cell.halves[0] + cell.marks for cell in row] for row in table.printed_rows]


def findings(*paths, **options):
    return " ".join(
        x for part in build(list(map(Path, paths)), False, analyses=False, **options) for x in part.findings
    )
