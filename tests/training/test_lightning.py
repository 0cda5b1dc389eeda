"""The module and the data module in a Trainer of the user's own, and Lightning's arguments in ours."""

import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint

import recsys
from recsys.errors import InputError
from recsys.runs.folder import RunFolder, hash_weights
from recsys.training.sparse_gathers import SparseGathers
from tests.helpers import PLAIN, ROOT, SMALL, SMALL_ARGS, UNTRACKED, ratings, report_tables, write_files, write_rows

BRIEF = [*SMALL_ARGS, "model=lightgcn", "trainer.max_epochs=3", "optim.batch_size=500", "run_dir=run", UNTRACKED]


@pytest.fixture(scope="module")
def data():
    return recsys.datamodule("demo", SMALL)


def weights(module):
    return hash_weights(module.model.state_dict())


def test_sgl_trains_with_its_contrast_one_optimiser_step_at_a_time(data):
    module, trainer = recsys.module("sgl", data, layers=2, optim={"batch_size": 500}), Trainer(max_epochs=3, **PLAIN)
    trainer.fit(module, data)
    likes = int((data.split.train.values >= 4).sum())
    assert (trainer.global_step, module.automatic_optimization) == (3 * -(-likes // 500), True)
    assert trainer.callback_metrics["train/contrast"] > 0
    fitted = recsys.fit("sgl", data, {"trainer.max_epochs": 3, "eval.every": 3, "optim.batch_size": 500}, layers=2)
    assert weights(module) == weights(fitted)
    assert trainer.validate(module, data, verbose=False)[0]["valid/ndcg_at_20"] == fitted.metrics["valid"]["ndcg@20"]
    assert pl.concat(trainer.predict(module, data)).equals(fitted.recommend(k=20))


@pytest.mark.parametrize("every", [1, 2], ids=["saved at the end of an epoch", "saved after its validation"])
def test_lightnings_own_checkpoints_resume_exactly(data, every):
    def fitted(path=None, callbacks=None):
        module = recsys.module("sgl", data, optim={"batch_size": 500, "schedule": "linear"})
        arguments = PLAIN | {"enable_checkpointing": bool(callbacks), "callbacks": callbacks}
        Trainer(max_epochs=4, check_val_every_n_epoch=every, **arguments).fit(module, data, ckpt_path=path)
        return weights(module)

    assert fitted(callbacks=[ModelCheckpoint("saved", "{epoch}", save_top_k=-1)]) == fitted("saved/epoch=1.ckpt")


def test_a_checkpoint_finds_its_files_and_refuses_other_data(data):
    own = recsys.datamodule(write_rows("a.csv", ratings()), threshold=4)
    module, trainer = recsys.module("signed_filter", own), Trainer(**PLAIN)
    with pytest.raises(InputError, match="not been solved"):
        trainer.test(module, own)
    trainer.fit(module, own)
    assert trainer.current_epoch == 1  # a closed form needs no more
    trainer.save_checkpoint("model.ckpt")
    loaded = recsys.RecommenderModule.load_from_checkpoint("model.ckpt")
    assert trainer.test(loaded, own, verbose=False) == trainer.test(module, own, verbose=False)
    with pytest.raises(InputError, match="The checkpoint is of another split"):
        recsys.RecommenderModule.load_from_checkpoint("model.ckpt", data=data)
    with pytest.raises(InputError, match="The data module is of another split"):
        trainer.test(module, data)


def test_no_trainer_can_choose_or_stop_at_a_warm_up_epoch_of_irgan(data):
    settings = {"sampler": "irgan", "sampler.role": "generator", "sampler.warmup_epochs": 4}
    best = ModelCheckpoint("saved", "{epoch}", monitor="valid/recall_at_10", mode="max")
    callbacks = [EarlyStopping("valid/recall_at_10", patience=1, mode="max"), best]
    trainer = Trainer(max_epochs=5, callbacks=callbacks, **PLAIN | {"enable_checkpointing": True})
    trainer.fit(recsys.module("bprmf", data, settings), data)
    assert best.best_model_path.endswith("epoch=4.ckpt")


def test_the_data_module_is_lazy_and_serves_any_lightning_module():
    data = recsys.datamodule("a.csv", threshold=4)
    write_rows("a.csv", ratings())
    seen = []

    class Counting(LightningModule):
        def training_step(self, edges, _index):
            seen.extend(zip(edges.users.tolist(), edges.items.tolist(), edges.liked.tolist(), strict=True))

        def configure_optimizers(self):
            return torch.optim.SGD([{"params": []}])

    Trainer(max_epochs=1, limit_val_batches=0, **PLAIN).fit(Counting(), data)
    train, test = data.split.train, data.split.test
    assert sorted(seen) == list(zip(train.users, train.items, train.values >= 4, strict=True))
    assert torch.cat(list(data.test_dataloader())).tolist() == sorted(set(test.users[test.values >= 4]))


def test_accumulated_gradients_equal_those_of_dense_tables(data, monkeypatch):
    def fitted():
        module = recsys.module("bprmf", data, optim={"batch_size": 200})
        Trainer(max_epochs=2, accumulate_grad_batches=3, **PLAIN).fit(module, data)
        return module.model.table.weight

    ours = fitted()
    monkeypatch.setattr("recsys.training.module.SparseGathers", lambda model, _: SparseGathers(model, False))
    torch.testing.assert_close(ours, fitted())


def test_what_the_trainer_decides_is_not_taken_by_the_module(data):
    with pytest.raises(InputError, match="your Trainer"):
        recsys.module("sgl", data, trainer={"max_epochs": 3})


RANKS = """
import json, sys, recsys, torch
from pytorch_lightning import Trainer
from tests.helpers import PLAIN, SMALL
from tests.models.planted import planted_knowledge

def results(**arguments):
    found = {}
    irgan = {"sampler": "irgan", "sampler.warmup_epochs": 1}
    cases = [("sgl", {}), ("xsimgcl", {}), ("editkg", {"model.completion_epochs": 1}), ("bprmf", irgan)]
    for name, settings in [*cases, ("lightgcn", irgan | {"sampler.role": "generator"})]:
        source = planted_knowledge(users=60, items=120)[0] if name == "editkg" else recsys.load_data("demo", SMALL)
        data = recsys.datamodule(source)
        module = recsys.module(name, data, settings | {"optim.batch_size": 333})
        trainer = Trainer(max_epochs=2, **PLAIN | arguments)
        trainer.fit(module, data)
        found[name] = trainer.test(module, data, verbose=False)[0], module.train_metrics, module.model.state_dict()
    return found, trainer.is_global_zero

if __name__ == "__main__":
    found, is_global_zero = results(devices=2, strategy="ddp_find_unused_parameters_true")
    if is_global_zero:
        torch.save(found, "two.pt")
"""


@pytest.mark.slow
def test_two_ranks_equal_one_where_a_loss_spans_the_batch(forget_imports, monkeypatch):
    write_files({"ranks.py": RANKS})
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.syspath_prepend(Path.cwd())
    one = __import__("ranks").results()[0]
    subprocess.run([sys.executable, "ranks.py"], check=True, timeout=300)
    for name, (test, losses, state) in torch.load("two.pt").items():
        assert test == pytest.approx(one[name][0], abs=5e-3), name
        assert losses == pytest.approx(one[name][1], rel=1e-3), name
        torch.testing.assert_close(state, one[name][2], atol=1e-3, rtol=0)  # a tenth of one of Adam's steps


def test_any_argument_callback_and_logger_reach_the_trainer(cli, forget_imports):
    write_files(
        {
            "mine/counting.py": """\
            import json, pathlib
            from pytorch_lightning import Callback

            class Count(Callback):
                def __init__(self, file):
                    self.file = pathlib.Path(file)

                def on_train_end(self, trainer, module):
                    self.file.write_text(json.dumps([trainer.global_step, trainer.precision]))
            """
        }
    )
    extra = ["+trainer.accumulate_grad_batches=3", "trainer.precision=bf16-mixed", "trainer.devices=auto"]
    extra += [
        "+trainer.profiler={_target_:pytorch_lightning.profilers.SimpleProfiler,filename:profile}",
        "+callbacks.count._target_=counting.Count",
        "+callbacks.count.file=count.json",
    ]
    output = cli(
        "--config-dir",
        "mine",
        *BRIEF,
        "trainer.accelerator=cpu",
        *extra,
        "callbacks=[lr_monitor,model_checkpoint]",
        "logger=csv",
    )
    folder = RunFolder(Path("run"))
    assert (folder.metrics()["steps_per_epoch"], json.loads(Path("count.json").read_text())) == (3, [3, "bf16-mixed"])
    assert "Device: cpu, bf16-mixed" in output and "counting" in folder.manifest()["modules"]
    logged = pl.read_csv("run/logs/version_0/metrics.csv", infer_schema_length=None)
    assert logged["test/ndcg_at_20"].drop_nulls().to_list() == [folder.metrics()["test"]["ndcg@20"]]
    assert logged["lr-Adam"].drop_nulls().to_list() == [0.03] * 3
    assert "run_training_batch" in Path("run/logs/version_0/fit-profile.txt").read_text()
    assert len(list(Path("run/logs/version_0/checkpoints").iterdir())) == 1


@pytest.mark.parametrize("limit", ["max_steps=4", "fast_dev_run=true"])
def test_a_run_that_lightning_stops_is_validated_tested_whole_and_flagged(cli, limit):
    assert "cut short" in cli(*BRIEF, f"+trainer.{limit}", "eval.every=5", "eval.batch_size=16")
    folder = RunFolder(Path("run"))
    assert len(folder.per_user()) == folder.metrics()["counts"]["users"] > 16
    assert report_tables("run")["results"].rows[0][0].cut_short


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("+trainer.acumulate_grad_batches=2", "Did you mean trainer.accumulate_grad_batches?"),
        ("trainer.max_steps=2", "+trainer.max_steps"),
        ("+trainer.profiler=nonsense", "Lightning's Trainer refuses"),
        ("+trainer.limit_test_batches=1", "whole test part"),
        ("+trainer.limit_val_batches=0", "No epoch was validated"),
        ("+callbacks.mine._target_=os.system", "must be a subclass"),
        ("+callbacks.mine._target_=pytorch_lightning.callbacks.EarlyStopping", "callbacks.mine cannot be built"),
    ],
)
def test_a_wrong_argument_is_named(cli, argument, message):
    assert message in cli(*BRIEF, argument, code=1)
