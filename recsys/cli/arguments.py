"""The commands and their flags. This imports nothing heavy, so that `--help` answers at once."""

import argparse
import difflib
from collections.abc import Sequence
from pathlib import Path

from recsys import __version__
from recsys.settings.places import options

COMMANDS = {
    "data": "Fetch and prepare a dataset, and print its statistics.",
    "tune": "Search a model's settings on validation (tune.trials=N or tune.minutes=M).",
    "resume": "Continue a run that was stopped, to the result that it would have had.",
    "rerun": "Repeat a run from its folder, and say whether the result is identical.",
    "evaluate": "Score a run again under other settings, or the lists of any other system.",
    "recommend": "Recommend items, under the data's own ids.",
    "report": "Make tables, significance tests and plots from runs.",
    "sync": "Bring MLflow up to date from the folders of runs, sweeps and studies.",
    "ui": "Open the MLflow interface, on this machine only.",
}
EXAMPLES = """\
examples:
  recsys                                          SiGRec on the built-in synthetic data
  recsys model=lightgcn dataset=amazon_music optim.lr=0.02
  recsys --help model=sgl                         a model's settings, with their ranges and meanings
  recsys dataset=file dataset.path=ratings.csv dataset.threshold=4
  recsys -m model.margin=0.5,0.9 seed=0,1,2       a sweep over values
  recsys +sweep=paper dataset=zhihu               a shipped sweep"""


def _overview() -> str:
    import textwrap

    commands = [f"  {name:<11}{purpose}" for name, purpose in COMMANDS.items()]
    groups = [
        textwrap.fill(" ".join(options(group)), 100, initial_indent=f"  {prefix + '=':<11}", subsequent_indent=" " * 13)
        for group, prefix in [(name, name) for name in ("model", "dataset", "split", "sampler", "loss")]
        + [("sweep", "+sweep")]
    ]
    return "\n".join(["commands (each has its own --help):", *commands, "", "choices:", *groups, "", EXAMPLES])


def parse(arguments: Sequence[str]) -> tuple[str, argparse.Namespace]:
    command = arguments[0] if arguments and arguments[0] in COMMANDS else "train"
    parser = argparse.ArgumentParser(
        prog="recsys" if command == "train" else f"recsys {command}",
        description=COMMANDS.get(command, "Train a recommender, choose its epoch on validation, and test it once."),
        epilog=_overview() if command == "train" else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=command != "train",
    )
    add = parser.add_argument
    if command == "evaluate":
        add("run", nargs="?", help="a run folder or an MLflow run id; with --lists, it gives the data and the protocol")
        add("--lists", type=Path, metavar="FILE", help="another system's lists: a table of user, rank and item")
        add("--name", help="of that system, for its row in a report")
        add("--encoding", help="of the lists' file (default: utf-8)")
        add("--sheet", help="of the lists' spreadsheet")
        add("--out", type=Path, metavar="FOLDER", required=True, help="the new folder, which `report` takes as a run")
    if command in ("train", "data", "tune", "evaluate", "ui"):
        add("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
        add("--config-dir", "-cd", type=Path, action="append", default=[], help="your own YAML files and classes")
    if command in ("resume", "rerun", "recommend"):
        add("run", help="a run folder, or an MLflow run id")
    if command == "resume":
        add("overrides", nargs="*", metavar="KEY=VALUE", help="for another machine, such as trainer.devices=1")
    if command == "sync":
        add("runs", nargs="+", type=Path, metavar="FOLDER", help="a run, a sweep, a study, or a folder that holds some")
        add("--tracking-uri", help="the store to write to (default: each run's own)")
    if command in ("resume", "rerun", "evaluate", "recommend", "report"):
        add("--trust-code", action="store_true", help="import outside code from the copy in the run's folder")
        add("--tracking-uri", help="the MLflow store in which to look up ids and experiments")
    if command == "train":
        add("--multirun", "-m", action="store_true", help="run every combination of comma-separated values")
        add("--help", "-h", action="store_true", help="show this or, with model=NAME, that model's settings")
        add("--cfg", "-c", choices=["job", "hydra", "all"], help="print the settings that would run, or Hydra's config")
        add("--info", "-i", nargs="?", const="all", help="Hydra's: defaults, defaults-tree, plugins, searchpath, …")
        add("--package", "-p", help="Hydra's: with --cfg, the part to print")
        for flags in (["--resolve"], ["--hydra-help"], ["--shell-completion", "-sc"]):
            add(*flags, action="store_true", help="Hydra's; see --hydra-help")
        add("--version", action="version", version=f"recsys {__version__}")
    if command == "data":
        add("--export", type=Path, metavar="FOLDER", help="write train, valid and test there")
        add("--format", choices=["csv", "parquet", "jsonl", "recbole"], default="csv", help="of the export")
    if command == "rerun":
        add("--out", type=Path, metavar="FOLDER", help="for the new run (default: under outputs/)")
    if command == "recommend":
        add("--user", action="append", metavar="ID", help="may be repeated (default: every user)")
        add("--like", action="append", metavar="ITEM", help="of a user who is not in the data; may be repeated")
        add("--dislike", action="append", metavar="ITEM", help="likewise")
        add("--similar", metavar="ITEM", help="list the items that are most like this one")
        add("--explain", metavar="ITEM", help="list what the history of one --user adds to this item's score")
        add("-k", type=int, help="items for each user (default: 10; with --split, as many as were scored)")
        add("--split", choices=["valid", "test"], help="the very lists that were scored on this part")
        add("--out", type=Path, metavar="FILE", help="a .csv, .parquet or .jsonl file")
        add("--embeddings", type=Path, metavar="FILE", help="write the users' and items' embeddings there")
        add("--edits", type=Path, metavar="FILE", help="write each item's added and deleted attributes there")
    if command in ("recommend", "report"):
        add(
            "--overwrite", action="store_true", help="also replace files that recsys did not write, or that were edited"
        )
    if command == "report":
        add("runs", nargs="*", metavar="RUN", help="run folders, sweep folders or MLflow run ids (default: outputs/)")
        add("--experiment", metavar="NAME", help="every run of this MLflow experiment")
        add("--out", type=Path, metavar="FOLDER", help="for the tables, the plots and the page")
        add("--config", type=Path, metavar="FILE", help="a YAML file of rows, names, metrics and their order")
        add("--test", choices=["users", "seeds"], help="paired over users (default), or the paper's over seeds")
        add("--model", metavar="NAME", help="the featured row (default: the best on validation)")
        add(
            "--analyses", action=argparse.BooleanOptionalAction, help="ranks and groups (default: where they are quick)"
        )
    if command == "ui":
        add("--port", type=int, default=5000)
    parsed = parser.parse_intermixed_args(arguments[command != "train" :])
    if command == "train" and parsed.help and not parsed.overrides:
        parser.print_help()
        parser.exit()
    if command == "evaluate" and "=" in (parsed.run or "") and not Path(parsed.run).exists():  # a job's folder has one
        parsed.run, parsed.overrides = None, [parsed.run, *parsed.overrides]
    for word in getattr(parsed, "overrides", []):
        if "=" not in word and not word.startswith("~"):
            close = difflib.get_close_matches(word, COMMANDS, n=1)
            hint = f"Did you mean `recsys {close[0]}`?" if close else "See `recsys --help`."
            parser.exit(2, f"Error: '{word}' is neither a command nor KEY=VALUE. {hint}\n")
    return command, parsed
