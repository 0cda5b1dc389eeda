"""A report never contradicts itself, and never shows unequal or unfinished training as an effect."""

import shutil
from pathlib import Path

import pytest

import recsys
from recsys.files import read_json, write_json
from recsys.reporting.words import joined
from recsys.runs.folder import RunFolder
from tests.helpers import SMALL, SMALL_ARGS, UNTRACKED, column, report_tables
from tests.reporting.reading import points

STALLED = {"optim.lr": 1e-12, "eval.patience": 1}


@pytest.fixture(scope="module")
def data():
    return recsys.load_data("demo", SMALL)


def starred(table):
    return {row[0].text for row in table.rows for cell in row if cell.significant}


@pytest.mark.parametrize(
    ("sweep", "sentence"),
    [
        (["+sweep=margin", "model=sigrec_no_sign_loss"], "model.margin has no effect on sigrec_no_sign_loss"),
        (
            ["+sweep=threshold", "model=lightgcn", "graph.edges=all"],
            "graph.threshold has no effect on lightgcn on G(1)",
        ),
        (["-m", "model=sigrec,sigrec_no_sign_loss", "model.omega=1,50", "model.margin=-1"], "on sigrec_no_sign_loss"),
    ],
)
def test_a_sweep_over_a_setting_without_effect_says_so(cli, sweep, sentence):
    output = cli(*sweep, "seed=0", *SMALL_ARGS, "trainer.max_epochs=1", "run_dir=sweep", UNTRACKED)
    assert sentence in output and output.count("has no effect") == 1
    assert " ".join(report_tables("sweep")["settings"].notes).count("has no effect") == 1


def test_only_the_featured_row_is_starred_and_its_tests_are_shown(data):
    recsys.fit("ease", data).save("runs/good")
    recsys.fit("bprmf", data, STALLED).save("runs/bad")
    tables = report_tables("runs")
    assert starred(tables["results"]) == {"ease"} and tables["significance"].title.startswith("EASE against")
    assert "The featured row is EASE, as the best on validation" in " ".join(tables["results"].notes)

    metrics = read_json(Path("runs/bad/metrics.json"))
    write_json(Path("runs/bad/metrics.json"), metrics | {"valid": {"ndcg@20": 0.99}})
    tables = report_tables("runs")
    assert tables["significance"].title.startswith("BPRMF against")
    assert not any(cell.significant for cell in column(tables["results"], "nDCG@20").values())
    assert "BPRMF has the fewest dislikes, and is less accurate than EASE" in " ".join(tables["results"].notes)
    assert starred(report_tables("runs", model="ease")["results"]) == {"ease"}


@pytest.mark.parametrize("changes", [{"trainer.max_epochs": 1}, STALLED | {"trainer.limit_train_batches": 1}], ids=str)
def test_a_lead_over_training_that_was_cut_short_gets_no_star(cli, data, changes):
    recsys.fit("ease", data, {"trainer.max_epochs": 2}).save("runs/closed-form")
    recsys.fit("bprmf", data, changes | {"optim.batch_size": 1000}).save("runs/short")
    tables = report_tables("runs")
    assert not starred(tables["results"]) and not starred(tables["significance"])
    assert tables["significance"].rows[-1][-1].value < 0.001
    assert {name: cell.cut_short for name, cell in column(tables["results"], "Model").items()} == {
        "ease": False,
        "bprmf": True,
        "like_rate": False,
        "Gain of ease": False,
    }
    assert column(tables["results"], "nDCG@20")["Gain of ease"].cut_short
    assert "bprmf†" in cli("report", "runs", "--out", "report", "--no-analyses")
    for file, mark in (("report.md", "BPRMF†"), ("report.html", "BPRMF†"), ("report.tex", r"BPRMF$^{\dagger}$")):
        assert mark in Path("report", file).read_text()
    assert "Cut short" in Path("report/tables/synthetic_demo-results.csv").read_text()


def test_a_plot_varies_one_thing_and_unequal_training_is_named(data, drawn):
    for layers, epochs in ((1, 8), (2, 8), (3, 4)):
        recsys.fit("lightgcn", data, {"trainer.max_epochs": epochs}, layers=layers).save(f"runs/{layers}")
    found = drawn("runs")
    plot, axes = found["layers"]
    expected = [RunFolder(Path(f"runs/{layers}")).metrics()["test"]["ndcg@20"] for layers in (1, 2)]
    assert [y for _, y in points(axes)["LightGCN, test"]] == expected
    assert "LightGCN is at epoch limit = 8" in plot.title and "max_epochs" not in found
    assert "max_epochs stopped LightGCN at 4, and others ran up to 8" in " ".join(
        report_tables("runs")["settings"].notes
    )


def test_the_number_of_settings_says_what_it_counts(data):
    recsys.fit("ease", data, ridge=250, dislike_weight=0).save("run")
    assert "earlier `tune`" not in " ".join(report_tables("run")["results"].notes)
    RunFolder(shutil.copytree("run", Path("tuned"))).note(tuned={"file": "a.yaml", "trials": 72, "minutes": 1})
    table = report_tables("tuned")["results"]
    assert column(table, "Settings")["ease"].value == 72
    assert "counts the trials of an earlier `tune`" in " ".join(table.notes)


def test_a_side_input_shows_its_hash_only_beside_another(made_up):
    def with_features(ndcg, content):
        folder = RunFolder(made_up("pinsage", ndcg, inputs=["items"]))
        folder.note(hashes=folder.manifest()["hashes"] | {"items": content})

    def settings():
        return [row[1].words for row in report_tables("runs")["settings"].rows]

    made_up("pinsage", 0.3)
    with_features(0.2, "abc")
    assert settings() == ["item features = none", "item features = given"]
    with_features(0.1, "def")
    assert settings() == ["item features = none", "item features = hash abc", "item features = hash def"]


def test_names_with_commas_stay_apart_in_a_sentence():
    assert joined(["BPRMF", "WMF", "eALS"]) == "BPRMF, WMF and eALS"
    assert joined(["BPRMF, dns", "BPRMF, uniform", "WMF"]) == "BPRMF, dns; BPRMF, uniform; and WMF"
