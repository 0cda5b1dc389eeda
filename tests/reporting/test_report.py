import shlex
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import markdown
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from scipy import stats

import recsys
from recsys.reporting import formats
from recsys.reporting.document import Cell, Section, Table
from recsys.reporting.latex import latex_text
from recsys.reporting.report import build
from recsys.runs.folder import RunFolder
from tests.helpers import SMALL_ARGS, UNTRACKED, column
from tests.helpers import report_tables as tables

NASTY = "=a_b%c&d<script>$x#{~}^\\|[한]"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A winner with two settings, a loser, and the loser again under another name."""
    root, data = tmp_path_factory.mktemp("runs"), recsys.load_data("demo")
    for seed in (0, 1):
        for dim in (2, 16):
            recsys.fit("wmf", data, {"trainer.max_epochs": 4}, dim=dim, ridge=3, seed=seed).save(
                root / f"wmf-{dim}-{seed}"
            )
        stalled = {"optim.lr": 1e-12, "eval.patience": 1}  # it levels off at once, so its training is not cut short
        recsys.fit("bprmf", data, stalled, seed=seed).save(root / f"loser-{seed}")
        recsys.fit("bprmf", data, stalled, seed=seed, name=NASTY).save(root / f"twin-{seed}")
    return root


def metric(path, part="test"):
    return RunFolder(path).metrics()[part]["ndcg@20"]


def test_a_winner_gets_its_mark_and_a_loser_none(runs):
    found = tables(runs)
    cells, ours = column(found["results"], "nDCG@20"), pl.Series([metric(runs / f"wmf-16-{seed}") for seed in (0, 1)])
    assert [(cells[name].place, cells[name].significant) for name in ("wmf", "bprmf", NASTY)] == [
        (1, True),
        (2, False),
        (2, False),
    ]
    assert cells["wmf"].text == f"{ours.mean():.4f} ± {ours.std():.4f}"
    assert cells["Gain of wmf"].value == pytest.approx(ours.mean() / cells["bprmf"].value - 1)
    assert [column(found["results"], name)["wmf"].value for name in ("Seeds", "Settings", "Parameters")] == [
        2,
        2,
        1800 * 16,
    ]

    first, second = (
        sum(RunFolder(runs / f"{name}-{seed}").per_user()["ndcg@20"] for seed in (0, 1)) / 2
        for name in ("wmf-16", "loser")
    )
    *_, p, holm = found["significance"].rows[-1]
    assert (p.value, holm.value) == pytest.approx((stats.ttest_rel(first, second).pvalue, 2 * p.value), rel=1e-6, abs=0)
    by_seed = stats.ttest_ind(ours, [metric(runs / f"loser-{seed}") for seed in (0, 1)]).pvalue
    assert tables(runs, test="seeds")["significance"].rows[-1][-2].value == pytest.approx(by_seed)
    assert column(tables(runs, model="bprmf")["results"], "nDCG@20")["Gain of bprmf"].value < 0


def test_a_model_against_itself_gets_no_mark(runs):
    found = tables(*runs.glob("loser-*"), *runs.glob("twin-*"))
    assert not any(cell.significant for table in found.values() for row in table.rows for cell in row)


def test_a_row_is_chosen_on_validation_even_where_test_disagrees(runs):
    shutil.copytree(runs, "runs")
    for seed in (0, 1):
        file = Path(f"runs/wmf-2-{seed}/metrics.json")
        file.write_text(file.read_text().replace(str(metric(file.parent, "valid")), "0.99"))
    assert column(tables(Path("runs"))["results"], "Parameters")["wmf"].value == 1800 * 2


def test_other_splits_and_protocols_stand_apart_and_unfinished_runs_are_listed(runs):
    for name in ("kept", "repeat", "killed"):
        shutil.copytree(runs / "loser-0", f"runs/{name}")
    RunFolder(Path("runs/killed")).note(status="killed")
    recsys.fit("popularity", recsys.load_data("demo", {"split.seed": 1})).save("runs/other-split")
    recsys.fit("popularity", recsys.load_data("demo"), {"eval.mask_valid": False}).save("runs/other-protocol")
    _, *comparisons, left_out = build([Path("runs")], False, analyses=False)
    assert [column(section.tables[0], "Seeds").popitem()[1].value for section in comparisons] == [1, 1, 1]
    assert [row[1].text for row in left_out.tables[0].rows] == ["killed", "repeated by repeat"]


def test_published_figures_stand_beside_ours_with_whether_the_counts_match():
    data = recsys.load_data("demo")
    trained = recsys.fit(
        "lightgcn", replace(data, split=replace(data.split, name="zhihu", synthetic=False)), {"trainer.max_epochs": 1}
    )
    trained.save("run")
    table = tables(Path("run"))["published"]
    cells = {row[1].text: row[table.header.index("R@20")].value for row in table.rows if row[0].text == "lightgcn"}
    ours = trained.metrics["test"]["recall@20"]
    assert cells == {"quoted": 0.0859, "ours": ours, "difference": ours - 0.0859}
    assert "do NOT match" in table.caption and "users 1,000 against 7,860" in table.caption


def test_a_rows_command_repeats_it(cli, runs):
    job = [
        "model=wmf",
        "model.dim=4,8",
        "trainer.max_epochs=2",
        "eval.k=[5,20]",
        "dataset.name=it's; mine",
        *SMALL_ARGS,
    ]
    cli("-m", *job, "seed=3,4", "run_dir=first", UNTRACKED)
    first = tables(Path("first"))
    cli(*shlex.split(column(first["commands"], "Command")["wmf"].text)[1:], "run_dir=second", UNTRACKED)
    assert column(tables(Path("second"))["results"], "nDCG@20") == column(first["results"], "nDCG@20")
    from_python = column(tables(runs / "loser-0")["commands"], "Command")["bprmf"].text
    assert shlex.split(from_python) == ["recsys", "rerun", str(runs / "loser-0")]


def test_every_format_keeps_a_name_as_text(cli, runs):
    assert NASTY in cli("report", runs, "--out", "report")
    assert "<script>" not in Path("report/report.html").read_text() + Path("report/report.md").read_text()
    results = pl.read_csv("report/tables/synthetic_demo-results.csv")
    assert f"'{NASTY}" in results["Model"]
    assert results.filter(Model="wmf")["nDCG@20"][0] == pytest.approx(
        (metric(runs / "wmf-16-0") + metric(runs / "wmf-16-1")) / 2
    )
    assert r"=a\_b\%c\&d\textless{}script\textgreater{}\$x\#" in Path("report/report.tex").read_text()
    for name in ("dim", "time", "curves", "popularity", "activity", "ranks-wmf"):
        assert Path(f"report/plots/synthetic_demo-{name}.pdf").read_bytes().startswith(b"%PDF")
        assert Path(f"report/plots/synthetic_demo-{name}.png").read_bytes().startswith(b"\x89PNG")
    if shutil.which("pdflatex"):
        subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "report.tex"], cwd="report", check=True)


def test_a_report_replaces_only_its_own_files(cli):
    cli(
        "-m",
        "model.margin=0.5,0.9",
        "graph.threshold=4,user_mean",
        *SMALL_ARGS,
        "trainer.max_epochs=1",
        "run_dir=sweep",
        UNTRACKED,
    )
    cli("report", "sweep", "--out", "report", "--no-analyses")
    assert {path.stem for path in Path("report/plots").iterdir()} == {
        f"synthetic_demo-{name}" for name in ("dislikes", "margin", "threshold", "sigrec-margin-threshold")
    }
    Path("report/plots/mine.png").write_text("mine")
    cli("report", next(Path("sweep").glob("model*")), "--out", "report", "--no-analyses")
    assert [path.name for path in Path("report/plots").iterdir()] == ["mine.png"]
    Path("report.tex").write_text("my paper")
    assert "so it is kept" in cli("report", "sweep", "--out", ".", "--no-analyses", code=1)
    assert Path("report.tex").read_text() == "my paper"


@given(st.text(st.sampled_from("ab _%&<>/\"'\\|*{}$#"), min_size=1).map(str.strip).filter(bool))
def test_any_name_comes_out_of_html_whole_and_breaks_no_row(name):
    table, texts = Table("t", "title", ["Model", "Score"], [[Cell(name), Cell("1", 1)]]), []
    parser = HTMLParser()
    parser.handle_data = texts.append
    parser.feed(formats.html([Section("s", "title", [table])]))
    assert name in texts
    assert latex_text(name).replace("\\&", "").replace("\\%", "").count("&") == 0


@pytest.mark.parametrize(
    "render",
    [MarkdownIt().enable(["table", "strikethrough"]).render, markdown.Markdown(extensions=["tables"]).convert],
    ids=["CommonMark", "Python-Markdown"],
)
@given(st.lists(st.sampled_from([*"ab _&<>\\|*`~$[]()!", "<b>", "&amp;", "~~", "](a)"]), max_size=8).map("".join))
def test_any_name_comes_out_of_markdown_whole(render, middle):
    name, texts = f"a{middle}b", []
    parser = HTMLParser()
    parser.handle_data = texts.append
    parser.feed(render(formats.markdown(Table("t", "title", ["Model", "Score"], [[Cell(name), Cell("1", 1)]], [name]))))
    assert [text for text in texts if text.strip()] == ["title", "Model", "Score", name, "1", name]
