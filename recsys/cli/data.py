from argparse import Namespace

from recsys.cli.overrides import single_settings


def run(options: Namespace) -> int:
    settings = single_settings(options.overrides, options.config_dir)
    from recsys.cli import terminal
    from recsys.data.export import NEUTRALISED, export_split
    from recsys.data.prepare import prepare

    split = prepare(settings)
    terminal.show_data(split, with_published=True)
    if options.export:
        if count := export_split(split, options.export, options.format):
            terminal.say(NEUTRALISED.format(count=count), "yellow")
        terminal.say(f"Exported to {options.export}. A value of {split.threshold:g} or more is a like.")
    return 0
