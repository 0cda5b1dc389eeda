"""The page's sentences and contents, and the labels and marks of its plots."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.reporting import formats
from recsys.reporting.drawing import logarithmic_x, new_axes
from recsys.reporting.report import build
from tests.helpers import SMALL, column, report_tables
from tests.reporting.reading import findings, printed

LISTS = {"valid": {}, "lists": {"notes": ["3 users have no list."], "command": "recsys evaluate --lists a.csv"}}


@pytest.mark.parametrize(
    ("other", "changes", "verdict"),
    [
        (0.2, {}, "50.0% above EASE (0.2000), which is significant (p < 0.001)."),
        (0.299, {}, "0.3% above EASE (0.2990), which is not significant (p = 0."),
        (0.4, {}, "25.0% below EASE (0.4000), which is significant"),
        (0.2, {"trainer.limit_train_batches": 1}, "50.0% above EASE (0.2000), which may be only because training was"),
    ],
)
def test_the_first_sentence_says_what_the_test_says(made_up, other, changes, verdict):
    made_up("sigrec", 0.3)
    made_up("ease", other, changes, valid={"ndcg@20": 0.1}, steps_per_epoch=5)
    assert findings("runs").startswith(f"SiGRec, the best on validation, has a test nDCG@20 of 0.3000: {verdict}")


def test_the_page_opens_with_findings_and_contents_and_labels_are_words(made_up, drawn):
    for weight, threshold in ((0.1, None), (0.5, None), (0.1, "user_mean")):
        changes = {"model.cl_weight": weight, "graph.threshold": threshold, "dataset.threshold": 4}
        made_up("sgl", weight + 0.1 * bool(threshold), changes)
    made_up("ease", 0.1)
    page = formats.html(build([Path("runs")], True, analyses=False))
    assert page.index("SGL, the best on validation") < page.index("<nav") < page.index("<table")
    links = dict(re.findall(r'href="#([\w-]+)">([^<]*)', page))
    assert {"Results", "Settings", "Side by side", "By cl weight"} <= set(links.values())
    assert all(page.count(f'id="{target}"') == 1 for target in links)
    assert "cl weight = 0.5, threshold τ = 4" in page and not re.search(r"model\.cl|graph\.threshold|None", page)
    _, axes = drawn("runs", config={"labels": {"model.cl_weight": "λ", "ndcg": "NDCG"}})["cl_weight"]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("λ", "NDCG@20")


def test_lists_have_a_row_of_their_own_and_are_featured_only_by_name(made_up):
    lists = made_up("ease", 0.4, {"model._target_": "theirs"}, **LISTS)
    assert findings(lists).startswith("EASE has a test nDCG@20 of 0.4000; the most liked items give")
    made_up("ease", 0.2)
    tables = report_tables("runs")
    assert [row[:1] + row[3:] for row in printed(tables["results"])][::2] == [
        ["EASE, lists", "0.4000", "–", "–", "1", "–"],
        ["Gain of EASE", "-50.0%", "", "", "", ""],
    ]
    assert "EASE, lists: 3 users have no list." in tables["results"].notes
    assert column(tables["commands"], "Command")["ease, lists"].text == "recsys evaluate --lists a.csv"
    assert column(report_tables("runs", model="ease, lists")["results"], "nDCG@20")["ease, lists"].significant
    other = made_up("theirs", 0.1, **LISTS)
    assert "EASE has the highest figure, a test nDCG@20 of 0.4000. No row is featured" in findings(lists, other)


def test_every_plot_marks_training_that_was_cut_short_and_the_chosen_epoch(drawn):
    data = recsys.load_data("demo", SMALL)
    recsys.fit("ease", data).save("runs/ease")
    trained = recsys.fit("bprmf", data, {"trainer.max_epochs": 3, "eval.every": 1})
    trained.save("runs/bprmf")
    plots = drawn("runs", analyses=True)
    assert "†" not in plots.pop("ranks-ease")[0].title
    assert set(plots) == {"models", "dislikes", "time", "curves", "popularity", "activity", "ranks-bprmf"}
    for plot, axes in plots.values():
        texts = [*axes.get_legend_handles_labels()[1], axes.get_title("left"), *map(str, axes.get_yticklabels())]
        assert "BPRMF†" in " ".join(texts) and "† Training was cut short" in plot.title
    curve = plots["curves"][1].lines[0]
    assert curve.get_xydata()[curve.get_markevery()].tolist() == [
        [trained.metrics["best_epoch"], trained.metrics["valid"]["ndcg@20"]]
    ]


@given(st.lists(st.floats(1e-4, 1e5), min_size=1, max_size=3))
def test_a_logarithmic_axis_has_two_labels_at_least(seconds):
    axes = new_axes("", "")
    axes.plot(seconds, seconds)
    logarithmic_x(axes)
    (low, high), ticks = axes.get_xlim(), axes.get_xticks()
    assert all(low < x < high for x in (*ticks, *seconds)) and 2 <= len(ticks) <= 11
