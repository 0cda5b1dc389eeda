import shutil
from pathlib import Path

import pytest
import torch
import yaml

import recsys
from recsys.data.prepare import prepare
from recsys.runs.folder import RunFolder, find_runs
from recsys.runs.study_folder import stored_study
from recsys.runs.tuned import apply_tuned
from recsys.settings.compose import compose
from recsys.settings.places import options
from recsys.settings.schema import flatten
from recsys.training.build import build_model
from tests.helpers import SMALL, SMALL_ARGS, UNTRACKED, batch_of, settings_for, write_files

SHIPPED = {name: yaml.safe_load(path.read_text()) for name, path in options("tuned").items()}


@pytest.mark.parametrize("model", options("paper"))
def test_a_papers_settings_apply_below_the_command_line(model):
    settings, record = apply_tuned(settings_for({"tuned": "paper", "optim.lr": 0.123}, model=model), None)
    assert settings.optim.lr == 0.123
    assert record["settings"] and record["settings"].items() <= settings.flat().items()


def test_lightgcn_as_in_its_paper_and_a_model_with_none():
    optim = apply_tuned(settings_for({"tuned": "paper"}, model="lightgcn"), None)[0].optim
    assert (optim.lr, optim.batch_size, optim.l2) == (1e-3, 2048, 1e-4)
    with pytest.raises(recsys.InputError, match="For wmf, use tuned=false"):
        apply_tuned(settings_for({"tuned": "paper"}, model="wmf"), None)


def test_every_shipped_file_suits_its_model():
    for tuned in SHIPPED.values():
        settings = settings_for(model=tuned["model"]).changed(tuned["defaults"] | tuned["settings"])
        assert (settings.loss.name, settings.sampler.name) == (tuned["loss"], tuned["sampler"])


def test_a_shipped_file_gives_its_validation_figure(real_data):
    trained = recsys.fit("ease", recsys.load_data("amazon_music", data_dir=real_data, download=False))
    assert trained.tuned["file"] == "ease_amazon_music.yaml"
    assert trained.metrics["valid"]["ndcg@20"] == pytest.approx(SHIPPED["ease_amazon_music"]["validation"], abs=2e-4)


BRIEF = [*SMALL_ARGS, "trainer.max_epochs=1", UNTRACKED]


def write_tuned(model, settings, file="mine/tuned/one.yaml", **changes):
    content = {"model": model, "loss": "bpr", "sampler": "uniform", "dataset": "demo", "select": "ndcg@20"}
    content |= {"split": prepare(settings_for(SMALL)).split_hash, "validation": 0.1, "trials": 7, "minutes": 1}
    write_files({file: yaml.safe_dump(content | {"settings": settings} | changes)})


@pytest.fixture
def trained(cli):
    """The flat settings of a run with the config folder `mine`, which `--cfg job` must have printed too."""

    def call(*overrides):
        shutil.rmtree("run", ignore_errors=True)
        command = ["--config-dir", "mine", *BRIEF, *overrides, "run_dir=run"]
        cli(*command)
        ran, printed = RunFolder(Path("run")).settings().flat(), flatten(yaml.safe_load(cli(*command, "--cfg", "job")))
        assert {key: printed[key] for key in ran} == ran
        return ran

    return call


def test_what_a_variant_sets_itself_beats_what_it_borrows(trained):
    write_tuned("lightgcn", {"model.dim": 32, "model.layers": 1, "optim.lr": 0.02})
    header = "# @package _global_\ntuned: lightgcn\n"
    variants = {
        "deep": "defaults: [lightgcn, _self_]\nmodel: {name: deep, layers: 3}",  # which is also the default
        "deeper": "defaults: [lightgcn_wide, _self_]\nmodel: {name: deeper, layers: 4}",
        "pointwise": "defaults: [lightgcn, _self_, override /loss: bce]\nmodel: {name: pointwise}",
        "flat": "model: {name: flat, _target_: recsys.models.bprmf.BPRMF, dim: 8}",
    }
    write_files({f"mine/model/{name}.yaml": header + text for name, text in variants.items()})
    found = {
        name: list(map(trained(f"model={name}").get, ("model.dim", "model.layers", "optim.lr")))
        for name in ("lightgcn_wide", *variants)
    }
    assert found == {
        "lightgcn_wide": [128, 1, 0.02],
        "deep": [32, 3, 0.02],
        "deeper": [128, 4, 0.02],
        "pointwise": [32, 1, 0.02],
        "flat": [8, None, 0.02],
    }


def test_tune_leaves_alone_what_makes_a_variant_and_what_has_no_effect_on_it(cli):
    variant = "# @package _global_\ndefaults: [sgl, _self_]\nmodel: {name: plain, contrast_weight: 0.0}"
    write_files({"mine/model/plain.yaml": variant})
    study = ["tune", "--config-dir", "mine", *BRIEF, "tune.trials=1"]
    assert "contrast_weight" not in cli(*study, "model=plain")
    assert "list it under `search`" in cli(*study, "model=plain", "search.model.contrast_weight.high=1", code=1)
    assert "margin" not in cli(*study, "model=sigrec_no_sign_loss")


def test_tune_starts_from_the_papers_settings_when_asked_to(cli):
    output = cli("tune", "model=lightgcn", "tuned=paper", *BRIEF, "tune.trials=1")
    assert "optim.batch_size=2048" in output and "optim.l2=0.0001" in output


def test_a_models_own_tuned_file_comes_before_a_borrowed_one(cli, trained):
    write_tuned("sigrec", {"optim.lr": 0.02})
    write_tuned("sigrec_no_sign_loss", {"optim.lr": 0.03}, "mine/tuned/own.yaml")
    assert trained("model=sigrec_no_sign_loss")["optim.lr"] == 0.03
    assert trained("model=sigrec_no_sign_loss", "tuned=sigrec")["optim.lr"] == 0.03  # as its file says anyway
    assert trained("model=sigrec", "tuned=sigrec_no_sign_loss")["optim.lr"] == 0.03
    assert trained("model=sigrec", "optim={lr:0.04}")["optim.lr"] == 0.04  # however it is spelt
    assert "none were tuned for lightgcn_wide or lightgcn" in cli("model=lightgcn_wide", *BRIEF)


def test_a_file_of_the_same_name_for_another_split_hides_nothing(trained):
    write_tuned("lightgcn", {"optim.lr": 0.02})
    write_tuned("lightgcn", {"optim.lr": 0.03}, "other/tuned/one.yaml", split="another")
    assert trained("model=lightgcn", "--config-dir", "other")["optim.lr"] == 0.02


@pytest.mark.parametrize("command", [[], ["-m"], ["tune"], ["--cfg", "job"]], ids=str)
def test_an_unknown_name_is_refused(cli, command):
    assert "Did you mean paper?" in cli(*command, "tuned=papr", *BRIEF, code=1)


def test_cfg_job_says_when_it_cannot_know(cli):
    output = cli("--cfg", "job", "model=lightgcn", "dataset=kuairand", "dataset.download=false")
    assert "# Tuned settings may apply" in output and yaml.safe_load(output)["model"]["layers"] == 3
    assert yaml.safe_load(cli("--cfg", "job", "model=lightgcn", "tuned=paper"))["optim"]["lr"] == 0.001


@pytest.mark.parametrize("axis", ["sampler=uniform,dns", "loss=bpr,bce", "split.seed=0,1"])
def test_settings_tuned_for_one_point_of_a_sweep_apply_to_none(cli, axis):
    write_tuned("bprmf", {"optim.lr": 0.02})
    assert "varies nothing else" in cli("-m", "--config-dir", "mine", "model=bprmf", axis, *BRIEF, "run_dir=sweep")
    assert [run.settings().optim.lr for run in find_runs(Path("sweep"))] == [0.015, 0.015]


def test_the_papers_sampling_and_widths():
    def of(model, **changes):
        return apply_tuned(settings_for({"tuned": "paper"}, model=model, **changes), None)[0]

    assert {of(model).sampler.positives for model in ("bprmf", "lightgcn", "ngcf")} == {"users"}
    assert of("bprmf", sampler="irgan").sampler.positives == "edges"
    split = prepare(settings_for(SMALL))
    neumf = build_model(of("neumf"), split)
    assert (len(neumf.product_weights), neumf.from_user.in_features + neumf.from_item.in_features) == (8, 64)
    table = build_model(of("sgl"), split).table.weight
    assert float(table.detach().abs().max()) == pytest.approx((6 / sum(table.shape)) ** 0.5, rel=0.01)


def test_the_papers_penalty_of_xsimgcl_is_on_unsquared_final_embeddings():
    settings = apply_tuned(settings_for({"tuned": "paper"}, model="xsimgcl"), None)[0]
    z = torch.tensor([[3.0, 0.0], [0.0, 4.0], [1.0, 0.0], [9.0, 9.0]])
    penalty = build_model(settings, prepare(settings_for(SMALL))).penalty(batch_of(z, [[0, 2, 3], [1, 2, 3]]))
    assert penalty.item() == pytest.approx((5 + 2**0.5) / 2)


def test_a_file_of_format_1_brings_the_defaults_under_which_it_was_chosen():
    def applied(model, settings, **changes):
        write_tuned(model, settings, **changes)
        asked = compose({"model": model}, SMALL, [str(Path("mine").resolve())])
        return apply_tuned(asked, prepare(asked))[0].flat()

    earlier = {"optim.lr": 0.01, "optim.batch_size": 4096, "optim.schedule": "constant", "model.init_std": 0.1}
    assert applied("bprmf", {"optim.l2": 0.5}).items() >= (earlier | {"optim.l2": 0.5}).items()
    today = {"optim.l2": 0.5, "optim.batch_size": "auto", "optim.schedule": "plateau", "model.init_std": 0.01}
    assert applied("bprmf", {"optim.l2": 0.5}, format=2).items() >= today.items()
    own = "# @package _global_\nmodel: {name: own, _target_: recsys.models.bprmf.BPRMF, dim: 8}\noptim: {batch_size: 9}"
    write_files({"mine/model/own.yaml": own})
    assert applied("own", {}).items() >= {"optim.batch_size": 9, "optim.schedule": "constant"}.items()
    first_reading = {"model.mlp": "relu", "model.negative_layers": 2, "model.margin": 0.3}
    assert applied("sigrec", {"model.margin": 0.3}).items() >= first_reading.items()
    assert (
        applied("sigformer", {}, loss="directed_bpr").items() >= {"optim.batch_size": "all", "eval.every": 20}.items()
    )


def test_a_winner_keeps_the_defaults_that_it_ran_with(cli, trained):
    def define(dim):
        own = f"model: {{name: own, _target_: recsys.models.lightgcn.LightGCN, dim: {dim}, layers: 2}}"
        variant = "defaults: [own, _self_]\ntuned: own\nmodel: {name: flat, layers: 1}"
        files = {"own": own + "\nsearch: {optim.l2: [0.5]}", "flat": variant}
        write_files({f"mine/model/{name}.yaml": "# @package _global_\n" + text for name, text in files.items()})

    def shape(*overrides):
        return tuple(map(trained(*overrides).get, ("model.dim", "model.layers", "optim.l2")))

    define(dim=8)
    cli("tune", "--config-dir", "mine", "model=own", *BRIEF, "run_dir=study")
    shutil.copytree("study/tuned", "mine/tuned")
    define(dim=16)
    assert (shape("model=own"), shape("model=flat")) == ((8, 2, 0.5), (8, 1, 0.5))
    assert (shape("model=own", "model.dim=4"), shape("model=lightgcn", "tuned=own")) == ((4, 2, 0.5), (64, 3, 0.5))
    assert "undoes later changes to the defaults of model.dim" in cli("--config-dir", "mine", "model=own", *BRIEF)


def test_a_study_opens_with_the_models_own_choice_and_climbs_from_it():
    data = recsys.load_data("demo", SMALL)
    default = recsys.fit("ease", data).metrics
    winner = recsys.tune("ease", data, {"tune.trials": 2, "run_dir": "study", "tracking.uri": None})
    first, second = stored_study(Path("study")).trials
    assert first.params == {} and first.value == pytest.approx(default["valid"]["ndcg@20"])
    assert second.params["model.dislike_weight"] == default["chosen"]["dislike_weight"]
    assert second.params["model.ridge"] == pytest.approx(default["chosen"]["ridge"] / 2000**0.2, rel=0.01)
    assert winner.validation == max(first.value, second.value)
