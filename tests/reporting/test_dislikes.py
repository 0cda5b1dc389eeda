"""Dislikes and the other metrics beyond accuracy: their direction, their tests and their plot."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from recsys.reporting.comparison import Row, Setting
from recsys.reporting.plots import frontier
from recsys.reporting.run import Run
from tests.helpers import column, report_tables
from tests.reporting.reading import USERS, findings, points, printed

RATE = "dislike_rate@20"
CUT = {"trainer.limit_train_batches": 1}


def test_the_dislike_rate_is_tested_on_the_users_who_have_one_and_lower_wins(made_up):
    random, rates = np.random.default_rng(1), {}
    for model, ndcg, level in (("sigrec", 0.3, 0.1), ("lightgcn", 0.2, 0.3)):
        rates[model] = level + 0.1 * random.random((2, USERS))
        rates[model][:, ::4] = np.nan
        for seed in (0, 1):
            made_up(model, ndcg, seed=seed, test={RATE: rates[model][seed]})
    tables, by_seed = report_tables("runs"), {model: np.nanmean(x, axis=1) for model, x in rates.items()}
    cells, ours, theirs = column(tables["results"], "Dislikes@20"), *(x.mean() for x in by_seed.values())
    assert (cells["sigrec"].value, cells["sigrec"].spread) == pytest.approx((ours, by_seed["sigrec"].std(ddof=1)))
    assert [(cells[model].place, cells[model].significant) for model in rates] == [(1, True), (2, False)]
    assert cells["Gain of sigrec"].value == pytest.approx(1 - ours / theirs)
    expected = stats.ttest_rel(*(x.mean(axis=0) for x in rates.values()), nan_policy="omit")
    _, _, difference, low, _, p, _ = (cell.value for cell in tables["dislike-significance"].rows[0])
    assert (difference, low, p) == pytest.approx(
        (ours - theirs, expected.confidence_interval().low, expected.pvalue), rel=1e-6, abs=0
    )
    worse = column(report_tables("runs", model="lightgcn")["results"], "Dislikes@20")
    assert not worse["lightgcn"].significant and worse["Gain of lightgcn"].value == pytest.approx(1 - theirs / ours)


def test_few_dislikes_from_little_training_get_no_star(made_up):
    made_up("sigrec", 0.3, CUT, test={RATE: 0.1}, steps_per_epoch=5)
    made_up("ease", 0.2, test={RATE: 0.3})
    table = report_tables("runs", config={"metrics": ["ndcg@20", RATE]})["datasets-across"]
    assert printed(table)[0] == ["SiGRec", "0.3000*†", "0.1000†"] and "† Training was cut short" in table.caption
    assert "and EASE 30.0%, a difference that may be only because training was cut short" in findings("runs")


def test_sign_auc_stands_beside_the_like_rate_and_a_run_without_it_still_reports(made_up):
    made_up("ease", 0.1)
    for model, ndcg, auc in (("sigrec", 0.3, 0.55), ("lightgcn", 0.2, 0.6)):
        made_up(model, ndcg, test={"sign_auc": auc}, like_rate={"sign_auc": 0.74})
    tables = report_tables("runs", config={"metrics": ["nDCG@20", "Sign AUC"]})
    assert printed(tables["datasets-across"]) == [
        ["EASE", "0.1000", "–"],
        ["SiGRec", "0.3000*", "0.5500"],
        ["LightGCN", "0.2000", "0.6000"],
        ["Item like rate", "", "0.7400"],
        ["Gain", "+50.0%", "-8.3%"],
    ]
    assert column(report_tables("runs")["results"], "Sign AUC")["like_rate"].value == 0.74
    assert (
        "SiGRec ranks a held-out like above a held-out dislike 55.0% of the time, and LightGCN, the best at it, 60.0%. "
        "An item's like rate alone gives 74.0%, which no row here reaches."
    ) in findings("runs")
    assert not {"Sign AUC", "Dislikes@20"} & set(report_tables("runs/0")["results"].header)


def test_metrics_of_all_lists_and_own_metrics_can_be_columns(made_up):
    for model, ndcg, x in (("sigrec", 0.3, 0.2), ("lightgcn", 0.2, 0.6)):
        for seed in (0, 1):
            whole = {"gini@20": x + seed / 100, "coverage@20": x}
            own = {"novelty@20": 10 * x, "regret@20": x}
            made_up(model, ndcg, seed=seed, whole=whole, test=own, lower_is_better=["regret"])
    config = {"metrics": ["gini@20", "coverage@20", "novelty@20", "regret@20"], "labels": {"regret": "Regret"}}
    table = report_tables("runs", config=config)["datasets-across"]
    assert table.header[1:] == ["Gini@20 ↓", "Coverage@20", "Novelty@20", "Regret@20 ↓"]
    assert [cell.place for cell in table.rows[0][1:]] == [1, 2, 2, 1]
    assert printed(table)[0][1:] == ["0.2050", "0.2000", "2.0000", "0.2000*"]
    assert "No test is possible for Gini@20 and Coverage@20." in table.caption
    assert printed(report_tables("runs", config=config, test="seeds")["datasets-across"])[0][1] == "0.2050*"


def test_a_limit_on_dislikes_chooses_the_setting_and_the_featured_row(made_up):
    limit = {"eval.max_dislike_rate": 0.2}
    for dim, ndcg, rate in ((1, 0.4, 0.3), (2, 0.2, 0.1)):
        made_up("sigrec", ndcg, limit | {"model.dim": dim}, test={RATE: rate})
    made_up("ease", 0.5, limit, test={RATE: 0.25})
    table = report_tables("runs")["datasets-across"]
    assert [row[2] for row in printed(table)] == ["0.2000", "0.5000", "-60.0%"]
    assert "limit on the validation dislike rate: 0.2. The limit was not met by EASE." in table.caption


def test_the_frontier_is_chosen_on_validation_and_drawn_on_test(made_up, drawn):
    for dim, valid, test in (
        (1, (0.1, 0.1), (0.11, 0.12)),
        (2, (0.2, 0.3), (0.21, 0.32)),
        (3, (0.3, 0.2), (0.01, 0.9)),  # beaten on validation, however good on test
    ):
        made_up(
            "sigrec", test[1], {"model.dim": dim}, valid={RATE: valid[0], "ndcg@20": valid[1]}, test={RATE: test[0]}
        )
    _, axes = drawn("runs")["dislikes"]
    beaten, line = (x.get_xydata().tolist() for x in axes.lines[:2])
    assert (beaten, line, points(axes)) == ([[0.01, 0.9]], [[0.11, 0.12], [0.21, 0.32]], {"SiGRec": [[0.21, 0.32]]})


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=8))
def test_a_frontier_is_what_nothing_beats(pairs):
    figures = [{"dislikes": x, "accuracy": y} for x, y in pairs]
    row = Row("", "", 0, [Setting([Run(None, None, {}, {"valid": one, "test": one})]) for one in figures])
    unbeaten = {(x, y) for x, y in pairs if not any(a <= x and b >= y and (a, b) != (x, y) for a, b in pairs)}
    assert [tuple(one.valid.values()) for one in frontier(row, "accuracy", "dislikes")] == sorted(unbeaten)
