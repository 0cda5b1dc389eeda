"""`make tuned`: searches every model of every benchmark on validation, and writes the winners into conf/tuned/.

A model that has its file there already is skipped, and a study that was stopped goes on.
"""

import sys
from pathlib import Path

import yaml
from joblib import Parallel, delayed

import recsys
from recsys.cli.process import prepare_process
from recsys.files import write_text
from recsys.settings.compose import compose
from tools.pages import ROOT
from tools.results.plan import BENCHMARKS, Benchmark


def winner_file(benchmark: Benchmark, model: str) -> Path:
    return ROOT / "conf" / "tuned" / f"{model}_{benchmark.dataset}.yaml"


def untuned(benchmark: Benchmark) -> list[str]:
    """Returns the models that have settings to search and no winner yet."""
    models = (model for model in benchmark.models.split() if not winner_file(benchmark, model).exists())
    return [model for model in models if compose({"model": model}, {}).search]


def tune(benchmark: Benchmark, model: str) -> None:
    prepare_process()
    overrides = dict(word.split("=") for word in benchmark.split.split())
    data = recsys.load_data(benchmark.dataset, {key: yaml.safe_load(value) for key, value in overrides.items()})
    winner = recsys.tune(model, data, {"tune.trials": benchmark.trials, "trainer.threads": 1, "tracking.uri": None})
    write_text(winner_file(benchmark, model), winner.to_yaml())
    print(f"{model} on {benchmark.dataset}: {winner.validation:.4f} in {winner.minutes:g} minutes", flush=True)


if __name__ == "__main__":
    chosen = [benchmark for benchmark in BENCHMARKS if benchmark.dataset in sys.argv[1:] or len(sys.argv) == 1]
    Parallel(n_jobs=-1, batch_size=1)(delayed(tune)(one, model) for one in chosen for model in untuned(one))
