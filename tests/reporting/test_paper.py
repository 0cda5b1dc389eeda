"""The table for print, and the file that names its rows."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.reporting.document import Cell, Table, number
from recsys.reporting.latex import latex
from tests.helpers import column, report_tables, write_files
from tests.reporting.reading import printed

PAPER = """\
    caption: Accuracy & more
    datasets: [{dataset: films, label: MovieLens}, music]
    rows: [ease, lightgcn, {model: sigrec, label: Ours}]
    metrics: [R@20, nDCG@20]
    featured: Ours
    spread: false
    digits: 3
"""


@pytest.fixture
def study(made_up):
    for dataset, figures in (("music", (0.3, 0.2, 0.1, 0.4)), ("films", (0.25, 0.251))):
        for model, ndcg in zip(("sigrec", "lightgcn", "ease", "wmf"), figures, strict=False):
            for seed, luck in enumerate((-0.01, 0.01)):
                made_up(model, ndcg + luck, dataset=dataset, seed=seed)


@pytest.fixture
def ablation(made_up):
    for loss, encoder, ndcg in ((True, True, 0.3), (False, True, 0.301), (True, False, 0.2)):
        made_up("sigrec", ndcg, {"model.sign_loss": loss, "model.negative_encoder": encoder})


def test_the_file_names_and_orders_the_table(study):
    write_files({"paper.yaml": PAPER})
    tables = report_tables("runs", config="paper.yaml")
    table = tables["datasets-across"]
    assert table.full_header == ["Model", "MovieLens R@20", "MovieLens nDCG@20", "music R@20", "music nDCG@20"]
    assert printed(table) == [
        ["EASE", "–", "–", "0.200", "0.100"],
        ["LightGCN", "0.502", "0.251", "0.400", "0.200"],
        ["Ours", "0.500", "0.250", "0.600*", "0.300*"],
        ["Gain", "-0.4%", "-0.4%", "+50.0%", "+50.0%"],
    ]
    assert [(row[2].place, row[4].place) for row in table.rows[:3]] == [(None, 3), (1, 2), (2, 1)]
    assert printed(tables["models-across"]) == [
        ["MovieLens", "R@20", "–", "0.502", "0.500", "-0.4%"],
        ["", "nDCG@20", "–", "0.251", "0.250", "-0.4%"],
        ["music", "R@20", "0.200", "0.400", "0.600*", "+50.0%"],
        ["", "nDCG@20", "0.100", "0.200", "0.300*", "+50.0%"],
    ]
    assert printed(tables["left-out"]) == [["Runs of wmf on music", "not named in the config"]]

    comments, _, text = latex(table).partition(r"\begin{table")
    assert all(line.startswith("%") for line in comments.splitlines())
    assert "hash-of-music" in comments and "hash" not in text
    assert r"\caption{Accuracy \& more. Mean over 2 seeds." in text and "improvement of Ours over" in text
    assert r"\multicolumn{2}{c}{MovieLens} & \multicolumn{2}{c}{music}" in text and r"\cmidrule(lr){4-5}" in text


def test_the_command_line_and_python_agree_and_a_flag_beats_the_file(cli, study):
    write_files({"paper.yaml": PAPER + "    test: seeds\n"})
    assert "t-test over seeds" in cli("report", "runs", "--config", "paper.yaml", "--no-analyses")
    output = cli("report", "runs", "--config", "paper.yaml", "--no-analyses", "--test", "users", "--model", "ease")
    assert "t-test over seeds" not in output and "EASE against the others on music" in output
    frames = recsys.report("runs", config={"rows": ["wmf", "ease"], "metrics": "ndcg@20"}, analyses=False)
    assert frames["paper/datasets-across"]["Model", "music nDCG@20"].rows() == [
        ("wmf", pytest.approx(0.4)),
        ("ease", pytest.approx(0.1)),
        ("Gain", pytest.approx(3)),
    ]
    assert frames["paper/datasets-across"]["music nDCG@20 std"][0] == pytest.approx(0.02 / 2**0.5)


def test_with_no_file_each_dataset_features_its_best_on_validation(study):
    table = report_tables("runs")["datasets-across"]
    assert [row[0] for row in printed(table)] == ["SiGRec", "LightGCN", "EASE", "WMF", "Gain"]
    assert printed(table)[-1] == ["Gain", "+33.3%", "+33.3%", "+0.4%", "+0.4%"]
    assert "best on validation (WMF on music and LightGCN on films)" in table.caption


def test_an_ablation_is_a_table_with_tests_and_the_full_model_never_picks_a_variant(ablation):
    rows = [
        "sigrec",
        {"model": "sigrec", "label": "w/o loss", "where": {"model.sign_loss": False}},
        {"model": "SiGRec", "where": {"model": {"negative_encoder": False}}},
    ]
    config = {"rows": rows, "metrics": ["ndcg@20"], "featured": "SiGRec", "stars": "others"}
    tables = report_tables("runs", config=config)
    assert printed(tables["datasets-across"])[:3] == [
        ["SiGRec", "0.3000"],
        ["w/o loss", "0.3010"],
        ["SiGRec, negative encoder = off", "0.2000*"],
    ]
    assert [row[2] for row in printed(tables["significance"])] == ["-0.0010", "+0.1000"]
    assert "SiGRec is the best of 3 settings on validation: negative encoder = on, sign loss = off." in latex(
        report_tables("runs")["datasets-across"]
    )


def test_a_label_is_the_models_own_and_never_an_inherited_one(made_up):
    made_up("lightgcn", 0.1)  # as in a run from before models had labels
    made_up("mine", 0.1, {"label": "LightGCN"})
    made_up("a", 0.1, {"label": "Twin"})
    made_up("b", 0.1, {"label": "Twin"})
    made_up("ease", 0.1, {"label": "EASE-1", "model.ridge": 1})
    made_up("ease", 0.1, {"label": "EASE-9", "model.ridge": 9})
    made_up("wmf", 0.1)
    made_up("WMF", 0.1, lists={"notes": []})
    names = [row[0] for row in printed(report_tables("runs")["datasets-across"])]
    assert names == ["LightGCN", "mine", "Twin (a)", "Twin (b)", "EASE-1", "EASE-9", "WMF", "WMF, lists", "Gain"]


def test_where_chooses_among_the_ground_truths_of_a_dataset(made_up):
    made_up("ease", 0.1, {"optim.lr": 0.001})
    made_up("ease", 0.2, {"optim.lr": 0.001, "split.seed": 1})
    with pytest.raises(recsys.InputError, match=r"2 ground truths.*`where: \{split.seed: 0\}`"):
        report_tables("runs", config={"datasets": ["music"]})
    text = """
        datasets: [{dataset: music, where: {split.seed: 1}}, {dataset: music, where: {split.seed: 0}}]
        rows: [{model: ease, label: 2024, where: {optim.lr: 1e-3}}]
    """
    write_files({"paper.yaml": text})
    cells = column(report_tables("runs", config="paper.yaml")["models-across"], "2024")
    assert {name: cell.value for name, cell in cells.items()} == {"music (1)": 0.2, "music (2)": 0.1}


WRONG = {
    "row: [sigrec]": "There is no key row. Did you mean rows?",
    "rows: [sigrek]": "The model sigrek is not among these runs. Did you mean sigrec?",
    "rows: {sigrec: Ours}": "rows: should be a list, with a line such as `- {model: NAME, label: TEXT}`",
    "rows: [{label: Ours}]": "The key model is missing in rows, entry 1.",
    "rows: [{model: sigrec, model.sign_loss: false}]": "A setting goes under `where`.",
    "rows: [{model: sigrec, label: no}]": "put the name in quotes",
    "rows: [{model: sigrec, where: {sign_loss: false}}]": "no setting sign_loss. Did you mean model.sign_loss?",
    "rows: [{model: sigrec, where: {model.sign_loss: 7}}]": "Run it, or choose from: True, False.",
    "rows: [{model: sigrec, where: {perturb.flip: 0}}]": "Put it in a `where` of `datasets`.",
    "rows: [sigrec, sigrec]": "Rows 1 and 2 would share runs of sigrec.",
    "rows: [{model: sigrec, where: {model.sign_loss: true}}, {model: sigrec, where: {seed: 0}}]": "would share runs",
    "rows: [sigrec, {model: sigrec, where: {seed: 0}}]": "Every run of row 1, sigrec, belongs to another row.",
    "rows: [{model: sigrec, label: A}, {model: bprmf, label: A, where: {loss: bpr}}]": "Two rows are called A.",
    "rows: [{model: bprmf, label: MF}]": "Choose one, as in `where: {loss.name: bpr}`.",
    "datasets: [musik]": "Did you mean music?",
    "metrics: [ndcg@5]": "They have: precision@20, recall@20, ndcg@20. `recsys evaluate`",
    "labels: {model.sign_los: x}": "Did you mean model.sign_loss?",
    "featured: Ours": "featured: Ours is not among the rows, which are: sigrec;",
    "test: wilcoxon": "test: should be 'users' or 'seeds'.",
    "digits: 99": "digits: should be less than or equal to 8.",
    "": "It should have keys",
    "- sigrec": "It should have keys",
    "rows:\n\t- sigrec": "Line 2 is not valid YAML",
    "caption: Results: all": "single quotes",
    "rows: [a]\nrows: [b]": "duplicate key rows",
    "caption: é".encode("latin-1"): "Save it as UTF-8.",
    b"#" * (2 << 20): "larger than 1 MB",
}


def test_a_wrong_file_is_refused_with_the_remedy(cli, made_up, ablation):
    for loss in ("bpr", "softmax"):
        made_up("bprmf", 0.1, {"loss.name": loss})
    for content, remedy in WRONG.items():
        Path("paper.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        output = cli("report", "runs", "--config", "paper.yaml", "--out", "report", code=1)
        assert remedy in output and "paper.yaml: " in output and len(output) < 300
    assert "no such file" in cli("report", "runs", "--config", "other.yaml", code=1)
    assert not Path("report").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_from_windows_reads_the_same(ablation, encoding):
    Path("paper.yaml").write_bytes("rows:\r\n  - {model: sigrec, label: Ünd η}\r\nmetrics:\r\n".encode(encoding))
    assert r"Ünd $\eta$ & 0.6020 & 0.3010" in latex(report_tables("runs", config="paper.yaml")["datasets-across"])


def wide_table(datasets, metrics, models):
    figures = range(datasets * metrics)
    rows = [[Cell(f"m{m}"), *(number(m + at / 10_000, spread=0.001) for at in figures)] for m in range(models)]
    groups = ["", *(f"data{at // metrics}" for at in figures)]
    return Table("t", "Title", ["Model", *["nDCG@20"] * len(figures)], rows, groups=groups)


@given(st.integers(1, 5), st.integers(1, 12), st.sampled_from([1, 8, 60]))
def test_a_table_of_any_size_prints_each_figure_once_in_bands_that_fit(datasets, metrics, models):
    table = wide_table(datasets, metrics, models)
    text = latex(table)
    assert sorted(re.findall(r"\d+\.\d{4}", text)) == sorted(x.halves[0] for row in table.rows for x in row[1:])
    assert max(map(len, re.findall(r"\\begin\{tabular\}\{(\w+)\}", text))) <= 12
    assert max(part.count("\nm") for part in text.split(r"\end{table")) <= 48
    if metrics <= 8 and models < 48:  # no dataset is torn apart
        assert text.count("{data0}") == 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_fit_a_two_column_page():
    tables = "".join(latex(wide_table(*size)) for size in ((1, 2, 4), (2, 3, 8), (4, 9, 8), (1, 1, 60)))
    preamble = r"\documentclass[twocolumn]{article}\usepackage[margin=2cm]{geometry}\usepackage{booktabs,graphicx}"
    Path("paper.tex").write_text(preamble + r"\begin{document}Text." + tables + r"\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"], check=True)
    assert not re.search("Overfull|too large", Path("paper.log").read_text())
