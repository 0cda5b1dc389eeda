"""Perturbed runs share a ground truth with the others, but never a row's choice of setting."""

import pytest

from tests.helpers import column, report_tables
from tests.reporting.reading import findings, points, printed


@pytest.fixture
def noise(made_up):
    for changes, figures in (
        ({"perturb.flip": 0.2}, (0.1, 0.18)),
        ({}, (0.4, 0.2)),
        ({"perturb.flip": 0.05}, (0.5, 0.19)),  # by luck, above the clean level
        ({"perturb.keep": 0.5}, (0.2, 0.15)),
    ):
        for model, ndcg in zip(("sigrec", "lightgcn"), figures, strict=True):
            made_up(model, ndcg, changes)


def test_each_perturbation_gets_a_curve_for_each_model(noise, drawn):
    tables, plots = report_tables("runs"), drawn("runs")
    assert column(tables["results"], "nDCG@20")["sigrec"].value == 0.4
    assert column(tables["results"], "Settings")["sigrec"].value == 1 and "left-out" not in tables
    assert tables["robustness-flip"].header == ["Model", "0%", "5%", "20%", "Change"]
    assert printed(tables["robustness-flip"]) == [
        ["SiGRec", "0.4000", "0.5000", "0.1000", "-75.0%"],
        ["LightGCN", "0.2000", "0.1900", "0.1800", "-10.0%"],
    ]
    flip, keep = (plots[f"robustness-{key}"][1] for key in ("flip", "keep"))
    assert points(flip) == {"SiGRec": [[0, 0.4], [5, 0.5], [20, 0.1]], "LightGCN": [[0, 0.2], [5, 0.19], [20, 0.18]]}
    assert points(keep)["SiGRec"] == [[100, 0.4], [50, 0.2]] and keep.xaxis_inverted()
    assert flip.get_xlabel() == "signs flipped (%)"
    assert "0% and 20% signs flipped, nDCG@20 changes by -10.0% for LightGCN, at best, and -75.0%" in findings("runs")


def test_a_level_can_be_a_column_group(noise):
    datasets = [{"dataset": "music", "label": "Noisy", "where": {"perturb.flip": 0.2}}]
    table = report_tables("runs", config={"datasets": datasets})["datasets-across"]
    assert table.groups[1] == "Noisy" and printed(table)[1] == ["LightGCN", "0.3600*", "0.1800*"]
    assert report_tables("runs/0")["results"].title == "Test results on music (20% signs flipped)"


def test_draws_are_pooled_and_a_curve_keeps_its_setting_or_says_so(made_up):
    made_up("sigrec", 0.4, {"model.dim": 1})
    for draw, dim, ndcg in ((0, 1, 0.1), (1, 1, 0.3), (0, 2, 0.9)):
        made_up("sigrec", ndcg, {"model.dim": dim, "perturb.noise": 1.0, "perturb.seed": draw})
    table = report_tables("runs")["robustness-noise"]
    assert table.rows[0][2].text == "0.2000 ± 0.1414" and "2 draws" in table.caption and "differs" not in table.caption
    made_up("sigrec", 0.3, {"model.dim": 2, "perturb.noise": 2.0})
    assert "SiGRec also differs in embedding width" in report_tables("runs")["robustness-noise"].caption


def test_no_perturbed_run_goes_unreported(made_up):
    made_up("sigrec", 0.4)
    made_up("ease", 0.3, {"perturb.flip": 0.1})
    made_up("ease", 0.2, {"perturb.keep": 0.5, "perturb.noise": 0.25})
    tables = report_tables("runs")
    assert printed(tables["robustness-flip"]) == [["EASE", "–", "0.3000", "–"]]
    assert printed(tables["robustness-noise-keep=0.5"]) == [["EASE", "0.2000", "–"]]
