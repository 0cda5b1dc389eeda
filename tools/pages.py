"""Writes generated text into a page, between two comments that carry its name."""

import re
from pathlib import Path

from recsys.files import write_text

ROOT = Path(__file__).resolve().parents[1]


def fill(page: Path, name: str, text: str) -> None:
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    pattern = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    content, count = pattern.subn(lambda _: f"{start}\n{text.strip()}\n\n{end}", page.read_text())
    if count != 1:
        raise SystemExit(f"{page} must have one place for this table, from {start.strip()} to {end}.")
    write_text(page, content)
