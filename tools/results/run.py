"""The first half of `make results`: runs every command of the plan. Jobs that have finished are skipped."""

import subprocess
import sys

from tools.results.plan import BENCHMARKS, COMMANDS, RESULTS
from tools.results.tune import untuned

# One thread for each job keeps the figures independent of the number of cores.
MACHINE = ["hydra/launcher=joblib", "trainer.threads=1", f"tracking.uri={RESULTS / 'mlflow.db'}"]

if __name__ == "__main__":
    if waiting := [f"{model} on {one.dataset}" for one in BENCHMARKS for model in untuned(one)]:
        raise SystemExit(f"{len(waiting)} searches are not done, such as that of {waiting[0]}. Run `make tuned` first.")
    RESULTS.mkdir(parents=True, exist_ok=True)
    failed = []
    for name, command in COMMANDS.items():
        print(f"\nrecsys {command}", flush=True)
        words = [sys.executable, "-m", "recsys", *command.split(), *MACHINE, f"run_dir={RESULTS / name}"]
        failed += [name] * bool(subprocess.run(words).returncode)
    if failed:
        raise SystemExit(f"These did not finish: {', '.join(failed)}. Their errors are above.")
