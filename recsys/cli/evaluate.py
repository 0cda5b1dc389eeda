import shlex
from argparse import Namespace
from typing import Any

from recsys.cli import terminal
from recsys.cli.lookup import named_run
from recsys.cli.overrides import search_folders, single_settings
from recsys.cli.results import show_result
from recsys.errors import InputError
from recsys.runs.folder import RunFolder, require_vacant
from recsys.settings.overrides import for_hydra, parsed
from recsys.settings.schema import is_under


def run(options: Namespace) -> int:
    if (options.lists is None) != (options.name is None) or not (options.run or options.lists):
        raise InputError("Give a run folder, or --lists FILE with --name NAME, or both.")
    require_vacant(options.out)
    (_score_lists if options.lists else _rescore)(options).save(options.out)
    show_result(RunFolder(options.out))
    return 0


def _values(options: Namespace) -> dict[str, Any]:
    overrides = [parsed(for_hydra(word, may_sweep=False)) for word in options.overrides]
    return {one.key_or_group: None if one.is_delete() else one.value() for one in overrides}


def _command(options: Namespace) -> str:
    flags = [f"--{name}={x}" for name in ("lists", "name", "encoding", "sheet") if (x := getattr(options, name))]
    flags += [f"--config-dir={folder}" for folder in options.config_dir]
    return shlex.join(["recsys", "evaluate", *filter(None, [options.run]), *flags, *options.overrides, "--out=again"])


def _rescore(options: Namespace) -> Any:
    from recsys.api import load
    from recsys.rescoring import rescore

    path, values, folders = named_run(options).path, _values(options), search_folders(options.config_dir)
    trained = rescore(load(path), values, folders, run=str(path.resolve()), command=_command(options))
    terminal.show_protocol(trained.settings)
    return trained


def _score_lists(options: Namespace) -> Any:
    from recsys.data.prepare import prepare
    from recsys.evaluation.list_files import read_lists
    from recsys.rescoring import DATA_KEYS, list_settings, score_lists

    values, folders = _values(options), search_folders(options.config_dir)
    if options.run:
        of_data, split = (folder := named_run(options)).settings(), folder.split()
    else:
        of_data, split = single_settings(options.overrides, options.config_dir), None
        values = {key: value for key, value in values.items() if not is_under(key, DATA_KEYS)}
    settings = list_settings(options.name, of_data, values, folders)
    given = read_lists(options.lists, options.encoding or "utf-8", options.sheet)
    split = split or prepare(settings)
    terminal.show_data(split)
    terminal.show_protocol(settings)
    terminal.say(f"{given.source}: {given.understood}.")
    return score_lists(given, split, settings, command=_command(options))
