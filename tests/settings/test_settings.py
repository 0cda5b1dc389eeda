import subprocess
import sys

import pytest

from recsys.cli.overrides import single_settings
from recsys.settings.classes import declared
from recsys.settings.places import options
from recsys.training.components import BASES, find_class
from tests.helpers import settings_for

CHOICES = [{group: name} for group in ("model", "sampler", "loss") for name in options(group)]
MIXED = [{"model": "siren", "sampler": "irgan"}, {"model": "neumf", "loss": "bpr"}, {"sampler": "irgan", "loss": "bpr"}]


@pytest.mark.parametrize("choices", CHOICES + MIXED, ids=str)
def test_python_and_hydra_compose_the_same_settings(choices):
    ours = settings_for(**choices)
    assert ours == single_settings(ours.overrides, [])
    for group in BASES:  # every setting is declared, with its meaning, beside its code
        takes = declared(find_class(ours, group))
        assert all(takes[name].meaning for name in getattr(ours, group).arguments)
    assert set(ours.search or {}) <= set(ours.flat())


def test_the_command_line_beats_the_model_which_beats_the_global_default():
    assert settings_for(model="lightgcn").optim.batch_size == "auto"
    assert settings_for(model="sigformer").optim.batch_size == "all"
    mixed = single_settings(["model=siren", "optim.batch_size=7", "sampler=dns"], [])
    assert (mixed.optim.batch_size, mixed.sampler.name, mixed.sampler.negatives) == (7, "dns", 8)


def test_the_command_line_changes_the_search_space():
    changes = ["search.optim.lr.high=1e-1", "search.optim.l2=[0,0.1]", "+search.model.dim=[8,16]"]
    assert single_settings(["model=bprmf", *changes], []).model_dump()["search"] == {
        "optim.lr": {"low": 0.005, "high": 0.1, "log": True},
        "optim.l2": [0, 0.1],
        "model.dim": [8, 16],
    }


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("model.margni=0.5", "Did you mean model.margin?"),
        ("modle=sigrec", "Did you mean model?"),
        ("model=lightgnc", "Did you mean lightgcn?"),
        ("model.margin=2", "model.margin=2: should be less than or equal to 1"),
        ("model.layers=1.5", "model.layers=1.5: should be a valid integer"),
        ("optim.lr=fast", "optim.lr=fast: should be a valid number"),
        ("optim.lr=nan", "finite"),
        ("seed=-1", "seed=-1"),
        ("eval.k=[0]", "eval.k=[0]"),
        ("eval.select=test/ndcg@20", "must be a validation metric"),
        ("graph.edges=some", "'likes', 'dislikes'"),
        ("split.test=0.95", "leave rows for training"),
        ("+optim.momentum=0.9", "no setting optim.momentum"),
        ("search.optim.lr.low=slow", "search.optim.lr.low=slow: should be a valid number"),
        ("search.model.omega.low=0", "search.model.omega.high is missing"),
        ("model.dim=8,16", "Add -m"),
        ("optim={rate:1}", "no setting optim.rate"),
        ("optim.lr=(", "cannot be read"),
        ("hydra/launcher=nowhere", "Could not find 'hydra/launcher/nowhere'"),
        ("+sweep=margins", "Did you mean margin?"),
    ],
)
def test_a_wrong_setting_is_named(cli, argument, message):
    assert message in cli(argument, code=1)


@pytest.mark.parametrize(
    "arguments", [["--help"], ["model.margni=1"], ["-m", "model.dmi=8,0"], ["-m", "seed=range(1000000000)"]]
)
def test_help_and_mistakes_do_not_wait_for_heavy_imports(arguments):
    code = (
        "import sys, atexit;"
        "atexit.register(lambda: print('heavy:', {'torch', 'mlflow', 'polars'} & set(sys.modules)));"
        "from recsys.cli.main import main; main()"
    )
    output = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert "heavy: set()" in output.stdout
    assert "Traceback" not in output.stderr


@pytest.mark.parametrize("path", ["~/d", "/a b/知乎.csv", "/a=b(1)", "/a,b", "it's.csv", "2024"])
def test_a_path_needs_no_quotes(path):
    assert single_settings([f"dataset.path={path}"], []).dataset.path == path
