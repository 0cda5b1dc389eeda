"""The default command: one run, or a sweep."""

from argparse import Namespace

import yaml

from recsys.cli.overrides import read_grids, search_folders, single_settings
from recsys.errors import InputError
from recsys.settings.schema import Settings


def run(options: Namespace) -> int:
    folders = search_folders(options.config_dir)
    grids, sweep = read_grids(options.overrides, folders, options.multirun)
    if sweep and not options.cfg:
        from recsys.cli.sweep import run_sweep

        return run_sweep(sweep, grids, folders)
    settings = single_settings(options.overrides, options.config_dir)
    if options.cfg:
        _print_settings(settings)
        return 0

    from recsys.runs.launch import once_for_all_ranks  # only now, since a mistyped option is to be answered at once

    once_for_all_ranks(settings, lambda: _train(settings))
    return 0


def _train(settings: Settings) -> None:
    from recsys.cli import terminal
    from recsys.cli.results import show_result
    from recsys.data.prepare import prepare
    from recsys.runs import job
    from recsys.runs.folder import new_run_path, require_vacant
    from recsys.runs.tuned import apply_tuned, notice

    split = prepare(settings)
    settings, tuned = apply_tuned(settings, split)
    path = new_run_path(settings, split)
    require_vacant(path)
    terminal.show_data(split)
    terminal.show_protocol(settings)
    if text := notice(settings, tuned):
        terminal.say(text)
    terminal.show_device(settings)
    with terminal.progress_bar(settings, settings.model.name) as observer:
        folder = job.start(settings, split, path, observer, tuned=tuned)
    show_result(folder)


def _print_settings(settings: Settings) -> None:
    """As they would run. Tuned settings go by the split, so the data is read if there are any, but never downloaded."""
    from recsys.data.prepare import prepare
    from recsys.runs.tuned import apply_tuned, candidates, notice

    split = problem = None
    if candidates(settings):
        try:
            split = prepare(settings.changed({"dataset.download": False}))
        except (InputError, OSError) as error:
            problem = f"Tuned settings may apply, and are not shown, since the data is not at hand: {error}"
    settings, tuned = apply_tuned(settings, split)
    for line in (problem or notice(settings, tuned) or "").splitlines():
        print(f"# {line}")
    print(yaml.safe_dump(settings.model_dump(mode="json", exclude={"overrides", "config_dirs"}), sort_keys=False))
