from argparse import Namespace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from recsys.cli.overrides import single_settings

if TYPE_CHECKING:
    from recsys.data.split import Split

MOST_VALUES = 12  # a longer scale is counted in ranges


def run(options: Namespace) -> int:
    settings = single_settings(options.overrides, options.config_dir)
    from recsys.cli import terminal
    from recsys.data.export import NEUTRALISED, export_split
    from recsys.data.prepare import prepare
    from recsys.graph.perturb import perturbed

    split = prepare(settings)
    terminal.show_data(split, with_published=True)
    _show_reading(split)
    if options.export:
        if count := export_split(perturbed(split, settings.perturb), options.export, options.format):
            terminal.say(NEUTRALISED.format(count=count), "yellow")
        terminal.say(f"Exported to {options.export}. A value of {split.threshold:g} or more is a like.")
        if settings.perturb.is_active:
            terminal.say(f"The exported training part is under {settings.perturb.in_words()}.")
    return 0


def _show_reading(split: "Split") -> None:
    """Prints enough of the parsed data for the user to check it."""
    from recsys.cli import terminal
    from recsys.data.account import in_words
    from recsys.data.times import EPOCH_RANGE

    times = {part: edges.times for part, edges in split.parts.items() if edges.times is not None and len(edges)}
    are_dates = bool(times) and EPOCH_RANGE[0] <= max(part.max() for part in times.values()) <= EPOCH_RANGE[1]

    def spelt(time: float) -> str:
        is_date = are_dates and abs(time) <= EPOCH_RANGE[1]
        return f"{datetime(1970, 1, 1) + timedelta(seconds=time):%Y-%m-%d %H:%M:%S}" if is_date else f"{time:.15g}"

    account = split.account
    if account.lines:
        terminal.say(f"{sum(account.lines.values()):,} lines: {in_words(account.lines)}.")
        terminal.say(f"{sum(account.rows.values()):,} rows: {in_words(account.rows)}.")
    examples = [
        [user, item, f"{value:g}", *([spelt(time)] if times else [])] for user, item, value, time in account.examples
    ]
    terminal.show_table(["user", "item", "value", *(["time"] if times else [])], examples, left=2)
    terminal.show_table(["value", "sign", "edges"], _value_counts(split), left=2)
    if times:
        spans = [[part, spelt(moments.min()), spelt(moments.max())] for part, moments in times.items()]
        terminal.show_table(["part", "from", "to"], spans)


def _value_counts(split: "Split") -> list[list[str]]:
    import numpy as np

    values, counts = np.unique(np.concatenate([edges.values for edges in split.parts.values()]), return_counts=True)
    rows = []
    for sign, places in (("dislike", values < split.threshold), ("like", values >= split.threshold)):
        n_groups = int(places.sum()) if len(values) <= MOST_VALUES else min(int(places.sum()), MOST_VALUES // 2)
        for group in np.array_split(np.flatnonzero(places), n_groups) if n_groups else []:
            span = " to ".join(f"{value:g}" for value in np.unique(values[group[[0, -1]]]))
            rows.append([span, sign, f"{counts[group].sum():,}"])
    return rows
