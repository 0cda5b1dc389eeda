"""`make bench BASELINE=COMMIT`: whole default commands beside those of another commit, with what each scores."""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.common import ROOT, Cost, header, row, scratch, timed
from recsys.runs.study_folder import stored_study

EIGHT = ["bprmf", "neumf", "ngcf", "dgcf", "lightgcn", "sgl", "siren", "sigrec"]
RUNS = {"epinions": ["lightgcn", "sigrec"], "kuairand": EIGHT}
TUNE_MINUTES = 4


def command(code: Path, *arguments: str) -> Cost:
    """Each version has a store and a cache of its own. Both let a model rank every user, so their scores compare."""
    alike = ["eval.cold_users=model"] * ("cold_users" in (code / "conf" / "config.yaml").read_text())
    own = [f"tracking.uri={code.name}.db", f"cache_dir={code.name}-cache", "tuned=false"]
    return timed("env", f"PYTHONPATH={code}", sys.executable, "-m", "recsys", *arguments, *alike, *own)


def default_runs(codes: list[Path], dataset: str) -> None:
    totals = [0.0, 0.0]
    for model in RUNS[dataset]:
        folders = [Path(f"{code.name}-{dataset}-{model}") for code in codes]
        job = [f"model={model}", f"dataset={dataset}"]
        seconds = [command(code, *job, f"run_dir={path}").seconds for code, path in zip(codes, folders, strict=True)]
        scores = [json.loads((path / "metrics.json").read_text())["valid"]["ndcg@20"] for path in folders]
        totals = [total + more for total, more in zip(totals, seconds, strict=True)]
        report(f"{model} on {dataset}", seconds, f"{scores[0]:.4f}, {scores[1]:.4f}: {scores[1] / scores[0]:.1%}")
    report(f"All on {dataset}", totals, "")


def tuning(codes: list[Path]) -> None:
    """The time of a study's trials until one has the baseline's best score."""
    curves = []
    for code, minutes in zip(codes, (TUNE_MINUTES, TUNE_MINUTES / 2), strict=True):
        folder = Path(f"{code.name}-study")
        command(code, "tune", "model=lightgcn", "dataset=epinions", f"tune.minutes={minutes}", f"run_dir={folder}")
        trials = [trial for trial in stored_study(folder).trials if trial.value is not None]
        started = trials[0].datetime_start
        curves.append([((trial.datetime_complete - started).total_seconds(), trial.value) for trial in trials])
    goal = max(score for _, score in curves[0])
    seconds = [min((at for at, score in curve if score >= goal), default=float("inf")) for curve in curves]
    report("tune, LightGCN on epinions", seconds, f"{goal:.4f}; ours at best {max(x for _, x in curves[1]):.4f}")


def report(work: str, seconds: list[float], scores: str) -> None:
    row(work, *(f"{x:.1f}" for x in seconds), f"{seconds[0] / seconds[1]:.1f}×", scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--parts", nargs="+", choices=[*RUNS, "tune"], default=[*RUNS, "tune"])
    options = parser.parse_args()
    header(["Work", "Baseline, s", "Ours, s", "Ratio", "Validation nDCG@20"])
    with scratch():
        timed("git", "-C", ROOT, "archive", "--prefix=baseline/", f"--output={Path.cwd()}/code.tar", options.commit)
        timed("tar", "-xf", "code.tar")
        codes = [Path("baseline").resolve(), ROOT]
        for code in codes:  # makes its store, and compiles its modules
            command(code, "trainer.max_epochs=1")
        for part in options.parts:
            tuning(codes) if part == "tune" else default_runs(codes, part)


if __name__ == "__main__":
    main()
