"""`make bench`: runs the benchmarks one after another, and writes each one's table into docs/performance.md."""

import subprocess
import sys

from tools.pages import ROOT, fill

TABLES = {
    "accuracy": "benchmarks.against_peers --parts accuracy",
    "epochs": "benchmarks.against_peers --parts epochs",
    "ranking": "benchmarks.against_peers --parts ranking",
    "size": "benchmarks.scale data training signed_filter",
    "heavy_user": "benchmarks.scale heavy_user",
    "sign_auc": "benchmarks.sign_auc",
    "interfaces": "benchmarks.interfaces",
}
GPU_TABLES = {"gpu_runs": "benchmarks.gpu", "gpu_epochs": "benchmarks.against_peers --parts gpu_epochs"}  # on request


def table_of(benchmark: str) -> str:
    lines = []
    with subprocess.Popen([sys.executable, "-m", *benchmark.split()], stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or []:
            print(line, end="", flush=True)
            lines.append(line)
    if process.returncode:
        raise SystemExit(process.returncode)
    return "".join(line for line in lines if line.startswith("|"))


if __name__ == "__main__":
    known = TABLES | GPU_TABLES
    if unknown := set(sys.argv[1:]) - set(known):
        raise SystemExit(f"There is no table {unknown.pop()}. Choose from: {', '.join(known)}.")
    for name in sys.argv[1:] or TABLES:
        fill(ROOT / "docs" / "performance.md", name, table_of(known[name]))
