"""A sweep skips a job only if nothing that could change its result has changed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from recsys.runs.folder import RunFolder, find_runs
from recsys.training.loop import Training
from tests.helpers import ROOT, SMALL_ARGS, UNTRACKED, column, ratings, report_tables, write_files, write_rows

MINE = {
    "mine/model/mine.yaml": """\
        # @package _global_
        model: {name: mine, _target_: my_model.Mine, dim: 4, scales: [scale.txt]}
        search: {optim.lr: [0.01, 0.1]}
        """,
    "mine/my_model.py": """\
        from pathlib import Path

        import layers
        from recsys.models.base import EmbeddingModel

        class Mine(EmbeddingModel):
            def __init__(self, graph, dim: int, scales: list):
                super().__init__(graph, dim)
                self.scale = float(Path(scales[0]).read_text())

            def encode(self, nodes):
                from parts.late import SHIFT

                return layers.squash(self.table(nodes)) * self.scale + SHIFT
        """,
    "mine/layers.py": "def squash(x):\n    return x\n",
    "mine/parts/late.py": "SHIFT = 0\n",
    "mine/unused.py": "",
    "scale.txt": "1",
}
JOB = ["model=mine", *SMALL_ARGS, "trainer.max_epochs=1", UNTRACKED]


@pytest.fixture
def command(cli, forget_imports):
    write_files(MINE)

    def call(*arguments, **keywords):
        forget_imports()
        return cli(*arguments, **keywords)

    return call


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [
        ("mine/layers.py", "def squash(x):\n    return x.abs()\n", "layers"),
        ("mine/parts/late.py", "SHIFT = 0.5\n", "parts.late"),
        ("scale.txt", "30", "scale.txt"),
    ],
)
def test_an_edit_to_any_outside_code_or_named_file_trains_again(command, file, text, name):
    def sweep(seeds="0,1"):
        return command("-m", "--config-dir", "mine", *JOB, f"seed={seeds}", "run_dir=sweep").count("Skipping")

    def score():
        return column(report_tables("sweep")["results"], "nDCG@20")["mine"]

    sweep()
    before, first = score(), find_runs(Path("sweep"))[0]
    write_files({"mine/unused.py": "# edited"})
    assert sweep() == 2
    write_files({file: text})
    assert sweep("0") == 0
    assert score().spread is None  # seed 1 is of the other version, and so no second seed
    assert f"used another version of {name}" in [row[1].text for row in report_tables("sweep")["left-out"].rows]
    output = command("rerun", first.path, code=64 + (4 if file == "scale.txt" else 1))
    assert f"differed: {Path(file).name}" in output
    write_files(MINE)
    assert (sweep(), score()) == (2, before)


def test_the_same_class_in_another_folder_counts_with_the_modules_beside_it(command):
    shutil.copytree("mine", "copy")
    command("-m", "--config-dir", "mine", *JOB, "run_dir=sweep")
    assert "Skipping" in command("-m", "--config-dir", "copy", *JOB, "run_dir=sweep")
    write_files({"copy/layers.py": "def squash(x):\n    return -x\n"})
    assert "Skipping" not in command("-m", "--config-dir", "copy", *JOB, "run_dir=sweep")


def test_a_study_of_edited_code_starts_anew(command):
    study = ["tune", "--config-dir", "mine", *JOB, "tune.trials=1"]
    command(*study)
    assert "This study is over" in command(*study)
    write_files({"mine/parts/late.py": "SHIFT = 0.5\n"})
    assert "Trial 0" in command(*study)


def after_each_job(monkeypatch, action):
    train = Training.run
    monkeypatch.setattr(Training, "run", lambda *arguments: (train(*arguments), action())[0])


def test_a_job_records_the_code_that_it_ran_and_not_an_edit_made_meanwhile(command, monkeypatch):
    sweep = ["-m", "--config-dir", "mine", *JOB, "seed=0,1", "run_dir=sweep"]
    with monkeypatch.context() as patch:
        after_each_job(patch, lambda: write_files({"mine/layers.py": "def squash(x):\n    return x.abs()\n"}))
        command(*sweep)
    assert "Skipping" not in command(*sweep)


def test_a_job_runs_on_the_planned_data_or_fails(cli, monkeypatch):
    write_rows("a.csv", ratings())
    sweep = ["-m", "dataset=file", "dataset.path=a.csv", "dataset.threshold=4", "model=ease,itemknn", UNTRACKED]
    with monkeypatch.context() as patch:
        after_each_job(patch, lambda: write_rows("a.csv", ratings(seed=1)))
        assert "FAILED model=itemknn: The data of a has changed" in cli(*sweep, "run_dir=sweep", code=1)
    write_rows("a.csv", ratings())
    assert cli(*sweep, "run_dir=sweep").count("Skipping") == 1
    assert len({run.manifest()["hashes"]["split"] for run in find_runs(Path("sweep"))}) == 1


def test_a_named_file_that_is_edited_during_a_sweep_is_never_taken_for_the_original(command, monkeypatch):
    sweep = ["-m", "--config-dir", "mine", *JOB, "seed=0,1", "run_dir=sweep"]
    with monkeypatch.context() as patch:
        after_each_job(patch, lambda: write_files({"scale.txt": "30"}))
        assert "FAILED seed=1: scale.txt has changed" in command(*sweep, code=1)
    write_files(MINE)
    assert "Skipping" not in command(*sweep)


def test_one_sweep_with_an_outside_model_is_one_version_of_the_code(command):
    command("-m", "--config-dir", "mine", *JOB, "model=mine,ease", "run_dir=sweep")
    assert "version" not in " ".join(report_tables("sweep")["results"].notes)
    assert RunFolder(next(Path("sweep").glob("model=ease*"))).manifest()["modules"] == {}


def test_only_code_that_can_change_a_result_counts():
    for folder in ("recsys", "conf"):
        shutil.copytree(ROOT / folder, f"site/{folder}")
    code = """
import pathlib, recsys.data.prepare, recsys.runs.sweeps, recsys.settings.compose
settings = recsys.settings.compose.compose({}, {"tuned": False})
print(recsys.runs.sweeps.Job.plan("job", settings, recsys.data.prepare.prepare(settings), pathlib.Path()).folder.path)
"""

    def hash_after_editing(*names):
        for name in names:
            with Path("site/recsys", name).open("a") as file:
                file.write("# a comment\n")
        return subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": "site"})

    first = hash_after_editing()
    assert hash_after_editing("reporting/plots.py", "cli/terminal.py", "runs/tracking.py") == first
    assert hash_after_editing("evaluation/metrics.py") != first


def test_a_run_folder_carries_its_code_which_is_imported_only_when_trusted(command):
    command("--config-dir", "mine", *JOB, "run_dir=run")
    lists = command("recommend", "run", "--user", "u001")
    assert {"my_model.py", "layers.py", "parts/late.py"} <= {
        str(path.relative_to("run/code")) for path in Path("run/code").rglob("*.py")
    }
    write_files({"mine/layers.py": "def squash(x):\n    return x.abs()\n"})
    with pytest.warns(UserWarning, match="layers changed since"):
        assert command("recommend", "run", "--user", "u001") != lists
    assert command("recommend", "run", "--user", "u001", "--trust-code") == lists

    shutil.rmtree("mine")
    assert "identical" in command("rerun", "run", "--trust-code")
    write_files({"run/code/layers.py": "open('imported', 'w').close()"})
    config = Path("run/config.yaml")
    stored = config.read_text()
    for named in ("mine", "run/code", Path("run/code").absolute()):
        config.write_text(stored.replace(str(Path("mine").absolute()), str(named)))
        assert all("--trust-code" in command(name, "run", code=1) for name in ("rerun", "recommend"))
    assert "Test results on" in command("report", "run", "--analyses") and not Path("imported").exists()
