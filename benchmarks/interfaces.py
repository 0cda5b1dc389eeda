"""Everything else that users call, small and large: `python -m benchmarks.interfaces`."""

import json
import shutil
import sys
from pathlib import Path

import polars as pl
import yaml

from benchmarks.common import header, recsys, row, scratch, step_seconds, timed, trained
from recsys.runs.folder import RunFolder


def start_up() -> None:
    row("`--help`", f"{recsys('--help').seconds:.2f} s")
    row("A mistyped option", f"{timed('sh', '-c', f'! {sys.executable} -m recsys model.dimm=8').seconds:.2f} s")
    row("`make demo`, on a fresh store", f"{recsys().seconds:.1f} s")
    row(
        "Start-up, one step, test and tracking",
        f"{recsys('trainer.max_epochs=1', 'trainer.limit_train_batches=1').seconds:.1f} s",
    )
    python = "import recsys; recsys.fit('sigrec', recsys.load_data('demo'))"
    row("The demo from Python, imports included", f"{timed(sys.executable, '-c', python).seconds:.1f} s")


def default_run() -> None:
    cost = recsys("dataset=epinions", "tuned=false", "run_dir=default")
    history = pl.read_parquet("default/history.parquet")
    work = history["seconds/train_epoch"].sum() + history["seconds/evaluation"].sum()
    total = json.loads(Path("default/metrics.json").read_text())["seconds"]["total"]
    shares = f"test, checkpoints and curves {(total - work) / cost.seconds:.1%}; "
    shares += f"imports, data and artifacts {1 - total / cost.seconds:.1%}"
    row("A default run on Epinions", f"{cost.seconds:.0f} s: {shares}")
    row("`recommend`, one user of Epinions", f"{recsys('recommend', 'default', '--user', '1').seconds:.1f} s")


def samplers() -> None:
    job = ["model=lightgcn", "dataset=epinions", "optim.batch_size=2048", "sampler.negatives=1"]
    uniform = step_seconds(104, *job)[0]
    for name in ("popularity", "dns", "aobpr", "srns"):
        # SRNS costs most once it has five epochs to look back on.
        epochs = 6 if name == "srns" else 2
        _, folder, _ = trained(*job, f"sampler={name}", f"trainer.max_epochs={epochs}", "eval.every=9")
        last = pl.read_parquet(folder / "history.parquet")["seconds/train_epoch"][-1]
        row(f"A LightGCN epoch on Epinions with `sampler={name}`", f"{last / 104 / uniform:.2f} × uniform")


def sweeps() -> None:
    tiny = ["-m", "trainer.max_epochs=1", "trainer.limit_train_batches=1"]
    recsys(*tiny, "run_dir=warm")
    few, many = (recsys(*tiny, f"seed=range({count})", f"run_dir=tiny{count}").seconds for count in (2, 12))
    row("A sweep, for each job of one step", f"{(many - few) / 10:.2f} s")
    for name, jobs in (("the demo", []), ("LightGCN on Amazon-Music", ["model=lightgcn", "dataset=amazon_music"])):
        serial = recsys("-m", *jobs, "seed=range(8)", "tuned=false").seconds
        parallel = recsys("-m", *jobs, "seed=range(8,16)", "tuned=false", "hydra/launcher=joblib").seconds
        row(f"8 jobs of {name}, with joblib", f"{parallel:.0f} s, {parallel / serial:.2f} of their serial time")


def large_outputs() -> None:
    _, run, _ = trained(
        "model=lightgcn", "dataset=synthetic_amazon_book", "trainer.max_epochs=1", "trainer.limit_train_batches=1"
    )
    for name, arguments in (("one user", ["--user", "u00001"]), ("all", ["-k", "100", "--out", "all.parquet"])):
        cost = recsys("recommend", run, *arguments)
        row(f"`recommend`, {name} of 35,736", f"{cost.seconds:.1f} s, {cost.gigabytes:.2f} GB")
    config = yaml.safe_load((run / "config.yaml").read_text())
    for number in range(200):  # copies under other names: 8 models × 5 settings × 5 seeds
        copy = Path(shutil.copytree(run, f"many/{number}", ignore=shutil.ignore_patterns("data", "weights.pt")))
        model = config["model"] | {"name": f"model{number // 25}", "layers": number // 5 % 5}
        changes = {"model": model, "seed": number % 5, "overrides": ["model.layers=0"]}
        (copy / "config.yaml").write_text(yaml.safe_dump(config | changes))
        pl.read_parquet(copy / "per_user.parquet").sample(fraction=1, shuffle=True, seed=number).write_parquet(
            copy / "per_user.parquet"
        )
        RunFolder(copy).note(checksums={})
    row("`report` on 200 runs of 35,000 users", f"{recsys('report', 'many', '--out', 'report').seconds:.1f} s")


if __name__ == "__main__":
    header(["Work", "Cost"])
    with scratch():
        for part in (start_up, samplers, sweeps, large_outputs, default_run):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
