"""`python -m benchmarks.results_page FOLDER`: puts the report on these runs at the end of docs/results.md."""

import sys
from pathlib import Path

from benchmarks.common import ROOT
from recsys.files import write_text
from recsys.reporting.formats import markdown
from recsys.reporting.report import build

PAGE = ROOT / "docs" / "results.md"
MARK = "<!-- The rest is written by `make results`. -->\n"
TABLES = ("results", "published", "commands")

if __name__ == "__main__":
    sections = sorted(build([Path(sys.argv[1])], with_plots=False, analyses=False), key=lambda section: section.name)
    tables = [markdown(table) for section in sections for table in section.tables if table.name in TABLES]
    write_text(PAGE, "\n".join([PAGE.read_text().partition(MARK)[0] + MARK, *tables]))
