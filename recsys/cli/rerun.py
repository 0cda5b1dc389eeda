from argparse import Namespace
from typing import Any

import torch

from recsys.cli import terminal
from recsys.cli.lookup import named_run
from recsys.errors import InputError
from recsys.runs import environment, job
from recsys.runs.addresses import local_path, with_other_store
from recsys.runs.commands import evaluation_of
from recsys.runs.folder import new_run_path
from recsys.runs.launch import once_for_all_ranks
from recsys.settings.tracking import AUTO

MOVED = 64  # the exit code when the result moved, plus the bit of each thing that differed
BITS = {"code": 1, "libraries": 2, "data": 4, "threads": 8, "hardware": 16}


def run(options: Namespace) -> int:
    original = named_run(options)
    original.require_finished()
    if note := evaluation_of(original):
        remedy = f"To repeat it: {note['command']}" if "command" in note else "Call recsys.evaluate again."
        raise InputError(f"{original.path} was made by `evaluate`, with no training. {remedy}")
    old, split = original.manifest(), original.split(verify=False)
    threads = min(old["threads"], torch.get_num_threads())
    changes: dict[str, Any] = {"trainer.threads": threads, "run_dir": str(options.out or "") or None, "logger": {}}
    settings = original.settings_to_continue().changed(changes)
    if old["hardware"]["device"] == "cpu" or not torch.cuda.is_available():
        settings = settings.changed({"trainer.accelerator": "cpu"})
    # The folder may come from anywhere, so neither it nor its loggers can name a server to send the run to.
    uri = settings.tracking.uri
    if options.tracking_uri or (uri and not ((store := local_path(uri)) and store.exists())):
        settings = with_other_store(settings, options.tracking_uri or AUTO)
    facts = {"rerun_of": old["id"], "tuned": old.get("tuned")}
    terminal.show_device(settings)
    with terminal.progress_bar(settings, settings.model.name) as observer:
        path = new_run_path(settings, split)
        repeat = once_for_all_ranks(settings, lambda: job.start(settings, split, path, observer, **facts))
    if repeat is None:  # another rank reports
        return 0

    new = repeat.manifest()
    differences = environment.differences(old, repeat.settings())
    if changed := [name for name, value in split.hashes.items() if old["hashes"].get(name) != value]:
        own_copy = f"the hashes of the folder's own copy changed ({', '.join(changed)})"
        differences["data"] = ", ".join(filter(None, [differences.get("data"), own_copy]))
    before, after = original.metrics(), repeat.metrics()
    same_figures = all(before[part].items() <= after[part].items() for part in ("valid", "test"))  # of its release
    same_results = same_figures and before["best_epoch"] == after["best_epoch"]
    is_identical = same_results and old["hashes"]["weights"] == new["hashes"]["weights"]
    if is_identical:
        terminal.say("identical: the same weights, best epoch and metrics, bit for bit.", "bold green")
    else:
        terminal.say(
            f"different: the best epoch was {before['best_epoch']} and is {after['best_epoch']}.", "bold yellow"
        )
        moves = [(name, value, after["test"].get(name, float("nan"))) for name, value in before["test"].items()]
        rows = [[name, f"{was:.6f}", f"{now:.6f}", f"{now - was:+.2e}"] for name, was, now in moves]
        terminal.show_table(["test", "before", "now", "moved by"], rows)
        if not differences:
            terminal.say(
                "Nothing that is recorded differs. Was the folder edited, or does the model draw unseeded numbers?"
            )
    for name, change in differences.items():
        terminal.say(f"{name} differed: {change}")
    terminal.say(f"Run: {repeat.path}")
    return 0 if is_identical else MOVED + sum(BITS[name] for name in differences)
