import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook

import recsys
from recsys.data.prepare import prepare
from recsys.errors import InputError
from recsys.runs.folder import hash_weights
from recsys.settings.places import options
from recsys.training.build import build_optimizer
from recsys.training.loop import Training
from tests.helpers import SMALL, settings_for, slow_except
from tests.models.planted import planted_knowledge

EMBEDDING_MODELS = [
    "bprmf",
    "neumf",
    "ngcf",
    "dgcf",
    "lightgcn",
    "sgl",
    "siren",
    "sigrec",
    "pinsage",
    "xsimgcl",
    "sigformer",
    "lsgrec",
    "pone_gnn",
    "dfgnn",
]


@pytest.fixture(scope="module")
def data():
    return recsys.load_data("demo", SMALL)


@pytest.fixture
def step_rates():
    """The rate of each group of parameters at each step, of which an epoch on the small data has one."""
    seen = []
    with register_optimizer_step_pre_hook(lambda one, *_: seen.append([group["lr"] for group in one.param_groups])):
        yield seen


def weights(trained):
    return hash_weights(trained.model.state_dict())


def test_test_rows_have_no_part_in_training_or_selection(data):
    test = data.split.test
    other = replace(data, split=replace(data.split, test=replace(test, values=6 - test.values)[::2]))
    first, second = (recsys.fit("sigrec", one, {"trainer.max_epochs": 12}) for one in (data, other))
    assert (weights(first), first.metrics["valid"]) == (weights(second), second.metrics["valid"])
    assert first.metrics["test"] != second.metrics["test"]


def test_the_best_weights_are_restored_whatever_the_patience(data):
    steady = {"optim.lr": 0.05, "optim.schedule": "constant", "optim.batch_size": "all", "eval.every": 2}
    short, long = (recsys.fit("lightgcn", data, steady | {"eval.patience": patience}) for patience in (6, 14))
    best = short.metrics["best_epoch"]
    assert (short.metrics["epochs"], long.metrics["epochs"]) == (best + 12, best + 28)
    assert short.metrics["test"] == long.metrics["test"]
    assert weights(short) == weights(recsys.fit("lightgcn", data, steady | {"trainer.max_epochs": best}))


def test_the_graphs_threshold_leaves_the_ground_truth_alone(data):
    runs = [recsys.fit("sigrec", data, {"trainer.max_epochs": 1, "graph.threshold": tau}) for tau in (3, 5)]
    assert runs[0].per_user["user", "likes"].equals(runs[1].per_user["user", "likes"])
    assert weights(runs[0]) != weights(runs[1])


def test_refit_trains_the_chosen_epochs_on_train_plus_validation(data):
    refitted = recsys.fit("lightgcn", data, {"refit": True, "optim.lr": 0.05, "eval.patience": 3})
    epochs = refitted.metrics["best_epoch"]
    pooled = replace(data, split=data.split.refitted())
    direct = recsys.fit("lightgcn", pooled, {"trainer.max_epochs": epochs, "eval.every": epochs, "optim.lr": 0.05})
    assert (weights(refitted), refitted.metrics["test"]) == (weights(direct), direct.metrics["test"])
    refitted.save("run")
    assert recsys.load("run").recommend().equals(refitted.recommend())


@pytest.mark.parametrize(("schedule", "rates"), [("constant", [0.2] * 4), ("linear", [0.2, 0.15, 0.1, 0.05])])
def test_each_epoch_has_the_rate_of_its_schedule_and_so_has_the_refit(data, schedule, rates, step_rates):
    changes = {"optim.lr": 0.2, "optim.schedule": schedule, "trainer.max_epochs": 4, "refit": True}
    outcome = recsys.fit("lightgcn", data, changes | {"optim.batch_size": "all"})
    assert [groups[0] for groups in step_rates] == pytest.approx(rates + rates[: outcome.metrics["best_epoch"]])


def test_the_generator_of_irgan_follows_the_schedule_too(data, step_rates):
    changes = {"optim.lr": 0.2, "optim.schedule": "linear", "trainer.max_epochs": 4, "sampler.warmup_epochs": 2}
    settings = settings_for({**changes, "sampler.lr": 0.04, "optim.batch_size": "all"}, model="bprmf", sampler="irgan")
    Training(settings, data.split).run()
    assert [groups[1] for groups in step_rates] == pytest.approx([0.2, 0.15, 0.02, 0.01])


def test_adams_second_moment_has_the_memory_and_the_floor_that_it_is_given():
    weight = torch.nn.Parameter(torch.zeros(1))
    optimizer = build_optimizer([weight], settings_for({"optim.lr": 1, "optim.beta2": 0, "optim.eps": 1}).optim)
    for gradient in (3.0, 1.0):
        weight.grad = torch.tensor([gradient])
        optimizer.step()
    momentum = (0.9 * 3 + 1) / 1.9
    assert weight.item() == pytest.approx(-3 / (3 + 1) - momentum / (1 + 1))


def test_parameters_are_the_numbers_that_were_learnt(data):
    def count(model, **keywords):
        return recsys.fit(model, data, {"trainer.max_epochs": 1}, **keywords).metrics["parameters"]

    assert count("sigformer", dim=8, layers=2, hops=2) == 270 * 8 + 2 + 2 * 6
    liked_items = len(set(data.split.train.items[data.split.train.values >= 4]))  # the others have no neighbour
    assert count("itemknn", neighbours=1, dislike_weight=0) == liked_items
    assert (count("signed_filter", rank=8), count("wmf", dim=8)) == (8 * 121, 8 * 270)


@pytest.mark.slow
def test_fit_inside_a_distributed_job_of_the_callers_keeps_to_itself(data):
    code = f"""
import os, sys, recsys, torch.distributed as dist
dist.init_process_group("gloo", init_method=sys.argv[1], rank=int(os.environ["RANK"]), world_size=2)
trained = recsys.fit("bprmf", recsys.load_data("demo", {SMALL}), {{"trainer.max_epochs": 2}}, seed=dist.get_rank())
dist.barrier()
print(trained.metrics["test"], os.environ["WORLD_SIZE"])
"""
    command = [sys.executable, "-c", code, Path("meeting").absolute().as_uri()]
    places = [{"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"} for rank in "01"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | own) for own in places]
    for seed, process in enumerate(processes):
        alone = recsys.fit("bprmf", data, {"trainer.max_epochs": 2}, seed=seed)
        assert process.communicate(timeout=200)[0] == f"{alone.metrics['test']} 2\n"


@pytest.mark.parametrize("model", slow_except(EMBEDDING_MODELS, ["lightgcn", "sigrec", "neumf", "lsgrec"]))
def test_every_loss_and_sampler_trains_every_model_or_is_refused_with_a_reason(data, model):
    refused, learnt = set(), set()
    choices = [("loss", name) for name in options("loss")] + [("sampler", name) for name in options("sampler")]
    for group, name in choices:
        try:
            changes = {group: name, "trainer.max_epochs": 2, "optim.batch_size": "all", "model.dim": 8}
            trained = recsys.fit(model, data, changes | ({"sampler.negatives": 2} if group == "sampler" else {}))
            learnt.add(weights(trained))
        except InputError as error:
            assert "dot products" in str(error) or "draws none" in str(error)
            refused.add(name)
    unsampled = {"whole_data", "full_softmax"}
    assert refused == {"neumf": unsampled | {"aobpr"}, "lsgrec": unsampled, "pone_gnn": unsampled}.get(model, set())
    assert (
        len(learnt) >= len(choices) - len(refused) - 3
    )  # the signed losses can come to bpr, and one sampler is the default


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        ("ease", {"sampler": "dns"}, "no sampler, loss or optimiser"),
        ("lightgcn", {"loss": "whole_data", "sampler": "dns"}, "draws no negatives"),
        ("bprmf", {"optim.name": "sgd", "optim.beta2": 0.9}, "does not use optim.beta2"),
        ("dgcf", {"model.factors": 5}, "multiple of"),
        ("lightgcn", {"optim.lr": 1e30, "optim.name": "sgd"}, "optim.lr"),
        ("lightgcn", {"dataset.threshold": 3}, "load_data"),
        ("lightgcn", {"model._target_": "os.system"}, "must be a subclass"),
    ],
)
def test_what_has_no_meaning_is_refused(data, model, changes, message):
    with pytest.raises(InputError, match=message):
        recsys.fit(model, data, changes)


def test_settings_that_cannot_fit_are_refused_with_the_estimate(data, monkeypatch):
    monkeypatch.setattr("recsys.training.build.available_bytes", lambda: 10**9)
    with pytest.raises(InputError, match=r"needs about [\d.]+ GB.*optim\.batch_size"):
        recsys.fit("neumf", data, {"sampler.negatives": 4096})


class Cut(Exception):
    pass


@pytest.mark.parametrize(
    "changes",
    [
        *(
            {"model": name}
            for name in ("sgl", "siren", "ngcf", "pinsage", "sigformer", "xsimgcl", "wmf", "eals", "editkg")
        ),
        *({"model": "lightgcn", "sampler": name} for name in ("srns", "aobpr")),
        {"model": "bprmf", "sampler": "irgan", "sampler.role": "generator", "sampler.warmup_epochs": 2},
        {"model": "sigrec", "refit": True, "optim.schedule": "linear"},
    ],
    ids=str,
)
def test_training_that_is_cut_off_again_and_again_ends_bit_for_bit_the_same(changes):
    settings = settings_for(
        {
            **SMALL,
            **changes,
            "trainer.max_epochs": 6,
            "eval.every": 1,
            "eval.patience": 3,
            "trainer.checkpoint_seconds": 0,
        }
    )
    split = planted_knowledge()[0].split if changes["model"] == "editkg" else prepare(settings)
    whole, cuts = Training(settings, split).run(), 0

    def cut(progress):
        if not progress.done and progress.epoch % 2 == 0:
            raise Cut

    while True:
        try:
            pieced = Training(settings, split, Path()).run(cut)
            break
        except Cut:
            cuts += 1
            assert torch.load("checkpoint.pt", weights_only=True)["progress"]["epoch"] % 2 == 0
    assert cuts >= 1
    assert hash_weights(pieced.model.state_dict()) == hash_weights(whole.model.state_dict())
    assert all(pieced.metrics[key] == whole.metrics[key] for key in ("valid", "test", "best_epoch", "epochs"))


def test_fitting_leaves_the_callers_generator_and_switches_alone(data):
    state = torch.get_rng_state()
    recsys.fit("lightgcn", data, {"trainer.max_epochs": 1})
    assert torch.get_rng_state().equal(state) and not torch.are_deterministic_algorithms_enabled()
    assert list(Path().iterdir()) == []


@pytest.mark.slow
def test_two_processes_learn_the_same_weights_with_no_mlflow():
    code = f"""
import sys, recsys, torch
from recsys.runs.folder import hash_weights
torch.set_num_threads(2)
data = recsys.load_data("demo")
for model, seed in [(name, 0) for name in {EMBEDDING_MODELS}] + [("bprmf", 1)]:
    print(hash_weights(recsys.fit(model, data, {{"trainer.max_epochs": 1}}, seed=seed).model.state_dict()))
assert "mlflow" not in sys.modules
"""
    environment = {**os.environ, "GOMP_SPINCOUNT": "1000"}
    first, second = (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment) for _ in range(2)
    )
    assert (first.returncode, first.stderr) == (0, "")
    assert first.stdout == second.stdout and len(set(first.stdout.split())) == len(EMBEDDING_MODELS) + 1
