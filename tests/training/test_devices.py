"""Every model, sampler and loss on a second device and under mixed precision, and the checks of memory."""

import resource
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.accelerators import CPUAccelerator
from pytorch_lightning.plugins import MixedPrecision
from pytorch_lightning.strategies import SingleDeviceStrategy

import recsys
from recsys import memory
from recsys.api import Trained
from recsys.errors import InputError
from recsys.settings.places import options
from recsys.training.progress import Outcome
from tests.helpers import PLAIN, SMALL, SMALL_ARGS, UNTRACKED, data_by_time, is_solved, own_models, slow_except
from tests.models.planted import planted_knowledge
from tests.pretend_device import DEVICE, PretendDevice

CASES = [
    *({"model": name} for name in own_models()),
    *({"model": "lightgcn", "sampler": name} for name in options("sampler")),
    *({"model": "lightgcn", "loss": name} for name in options("loss")),
    {"model": "lightgcn", "sampler.positives": "users"},
    {"model": "bprmf", "sampler": "irgan", "sampler.role": "generator", "sampler.warmup_epochs": 1},
    {"model": "sgl", "model.augmentation": "node_drop"},
    {"model": "ngcf", "model.node_dropout": 0.1},
]


@pytest.fixture(scope="module")
def small():
    return recsys.datamodule("demo", SMALL)


def module_for(case, small):
    """Dropout draws other bits on another device, so it is left out."""
    name = case["model"]
    data = recsys.datamodule(planted_knowledge(users=60, items=120)[0]) if name == "editkg" else small
    data = recsys.datamodule(data_by_time()) if name == "recent_popularity" else data
    steady = {"siren": {"model.dropout": 0}, "ngcf": {"model.message_dropout": 0}, "xsimgcl": {"model.noise": 0}}
    brief = {"editkg": {"model.completion_epochs": 1}, "signed_filter": {"model.dislike_weight": 0.4}}
    steady["sigrec"] = {"model.dropout": 0}
    # A few gentle steps, since many large ones would magnify the rounding.
    gentle = {} if is_solved(name) else {"optim.lr": 0.003, "optim.batch_size": 1024}
    return recsys.module(name, data, case | steady.get(name, {}) | brief.get(name, {}) | gentle), data


class Pretend(CPUAccelerator):
    def setup_device(self, device):
        pass


def trained(case, small, **arguments):
    module, data = module_for(case, small)
    trainer = Trainer(max_epochs=2, check_val_every_n_epoch=2, num_sanity_val_steps=0, **PLAIN | arguments)
    trainer.fit(module, data)
    return module, trainer.test(module, data, verbose=False)[0]["test/ndcg_at_20"]


def test_the_pretend_device_refuses_to_mix_and_counts_waits():
    with PretendDevice() as device:
        there = torch.arange(3).to(DEVICE)
        assert ((there + torch.ones(3, device=DEVICE)).cpu().tolist(), int(there.sum()), device.waits) == (
            [1, 2, 3],
            3,
            2,
        )
        with pytest.raises(RuntimeError, match="two devices"):
            there + torch.ones(3)


@pytest.mark.parametrize("case", slow_except(CASES, [{"model": name} for name in ("sigrec", "sgl", "wmf")]), ids=str)
def test_mixed_precision_learns_what_full_precision_does(case, small):
    on_cpu, expected = trained(case, small)
    for precision in ("bf16-mixed", "16-mixed"):
        scaler = torch.amp.GradScaler("cpu", init_scale=256) if precision == "16-mixed" else None
        mixed, score = trained(case, small, plugins=[MixedPrecision(precision, "cpu", scaler)], gradient_clip_val=1e9)
        assert mixed.train_metrics == pytest.approx(on_cpu.train_metrics, rel=0.05, abs=0.01), precision
        assert score == pytest.approx(expected, abs=0.02), precision


@pytest.mark.parametrize("case", CASES, ids=str)
def test_another_device_learns_what_the_cpu_does(case, small):
    on_cpu, expected = trained(case, small)
    with PretendDevice():
        strategy = SingleDeviceStrategy(DEVICE, accelerator=Pretend())
        module, score = trained(case, small, strategy=strategy, accelerator="auto", inference_mode=False)
        model = module.model.to(DEVICE).eval()
        lists = Trained(module.settings, module.split, Outcome(model, {}, None, [])).recommend(k=20, split="test")
    exact = "model.node_dropout" not in case
    assert module.train_metrics == pytest.approx(on_cpu.train_metrics, rel=1e-3 if exact else 0.05, abs=1e-5)
    assert score == pytest.approx(expected, abs=2e-3 if exact else 0.02)
    likes = module.split.frame("test").filter(module.split.test.values >= module.split.threshold)
    precision = len(lists.join(likes, on=["user", "item"])) / 20 / lists["user"].n_unique()
    assert precision == pytest.approx(module.evaluation.metrics["precision@20"])


def test_a_run_names_its_device_and_a_gpu_that_torch_cannot_use(cli, monkeypatch):
    job = ["model=popularity", *SMALL_ARGS, UNTRACKED]
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("recsys.devices.DRIVER_GPUS", Path("gpus"))
    assert "Device: cpu." in (output := cli(*job)) and "cannot use" not in output
    Path("gpus/0000:01:00.0").mkdir(parents=True)
    assert all("a GPU that torch cannot use" in cli(*command, *job) for command in ([], ["-m"]))
    assert "cannot use" not in cli(*job, "trainer.accelerator=cpu")
    with pytest.warns(UserWarning, match="cannot use"):
        recsys.fit("popularity", recsys.load_data("demo", SMALL))


def test_weights_that_no_estimate_counts_are_refused_before_they_are_filled(small, monkeypatch):
    monkeypatch.setattr("recsys.training.build.available_bytes", lambda: 1.2e9)
    with pytest.raises(InputError, match=r"first [\d,]+ weights of neumf needs about 1\.3 GB"):
        recsys.module("neumf", small, dim=8, hidden=[8192] * 64)


def test_the_estimate_is_held_against_the_gpu_and_not_applied_to_loading(small, monkeypatch):
    recsys.fit("ease", small).save("run")
    monkeypatch.setattr("recsys.memory.available_bytes", lambda: 100_000)  # EASE takes 184 kB, and keeps 58 kB
    assert len(recsys.load("run").recommend("u001")) == 10
    monkeypatch.setattr("recsys.training.build.choose_device", lambda _: torch.device("cuda", 0))
    monkeypatch.setattr("recsys.training.build.free_gpu_bytes", lambda _: 100_000)
    with pytest.raises(InputError, match="of GPU memory"):
        recsys.module("ease", small)


@pytest.mark.parametrize(
    ("line", "root", "limit", "used", "unlimited"),
    [
        ("0::/a/b", ".", "memory.max", "anon", "max"),
        ("4:memory:/a/b", "memory", "memory.limit_in_bytes", "total_rss", 2**62),
    ],
)
def test_the_tightest_limit_of_nested_cgroups_counts(monkeypatch, line, root, limit, used, unlimited):
    for group, allowed in (("", 9000), ("a", 5000), ("a/b", unlimited)):
        (folder := Path("cgroup", root, group)).mkdir(parents=True, exist_ok=True)
        (folder / limit).write_text(f"{allowed}\n")
        (folder / "memory.stat").write_text(f"file 3000\n{used} 1200\n")
    Path("own").write_text(f"3:cpu,cpuacct:/other\n{line}\n")
    monkeypatch.setattr(memory, "OWN_CGROUPS", Path("own"))
    monkeypatch.setattr(memory, "CGROUP_ROOT", Path("cgroup"))
    assert memory.available_bytes() == 3800


@pytest.mark.parametrize(("most", "file"), [(2000, ".parquet"), (50_000, "checkpoint.pt")])
def test_a_full_disk_gives_a_message_and_loses_nothing(cli, most, file):
    job = ["model=lightgcn", *SMALL_ARGS, "trainer.max_epochs=2", "run_dir=run", UNTRACKED]
    cli("data", *SMALL_ARGS)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, before[1]))
    try:
        output = cli(*job, code=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert "could not be written: File too large" in output and not list(Path().rglob(".partial-*"))
    assert "Best epoch" in (cli("resume", "run") if file == "checkpoint.pt" else cli(*job))
