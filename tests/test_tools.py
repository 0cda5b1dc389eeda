from pathlib import Path

import numpy as np
import pytest
import yaml

from tools.pages import fill
from tools.results.claims import Claim
from tools.results.plan import BENCHMARKS
from tools.results.tune import winner_file


def test_a_table_replaces_only_its_own_place():
    page = Path("page.md")
    page.write_text("<!-- a -->\nold\n<!-- end of a -->\ntext\n<!-- b -->\nkept\n<!-- end of b -->\n")
    fill(page, "a", "| \\1 |\n")
    assert page.read_text() == "<!-- a -->\n\n| \\1 |\n\n<!-- end of a -->\ntext\n<!-- b -->\nkept\n<!-- end of b -->\n"
    with pytest.raises(SystemExit, match="one place"):
        fill(page, "c", "")


@pytest.mark.parametrize(
    ("better", "worse", "verdict"),
    [
        ("high", "base low", "Holds (+50.0%)"),
        ("base", "high low", "Does not hold (-33.3%)"),
        ("noisy", "base low", "Undecided (+1.0%)"),
        ("high", "absent", "–"),
    ],
)
def test_a_claim_is_judged_by_its_weakest_comparison(better, worse, verdict):
    swing = np.tile([0.1, -0.1], 50)
    rows = {"base": np.full(100, 0.4), "high": 0.6 + swing, "low": 0.2 + swing / 2, "noisy": 0.404 + swing}
    assert Claim("", better, worse).verdict(rows) == verdict


def test_every_shipped_winner_had_its_datasets_budget():
    for benchmark in BENCHMARKS:
        for file in filter(Path.exists, (winner_file(benchmark, model) for model in benchmark.models.split())):
            assert yaml.safe_load(file.read_text())["trials"] == benchmark.trials, file
