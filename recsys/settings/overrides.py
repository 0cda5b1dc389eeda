"""Our spelling of overrides, and Hydra's. Hydra's own parser reads them all."""

import re
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from recsys.errors import InputError
from recsys.settings.places import GROUPS

MAX_JOBS = 5000
TUNED = "tuned_override"  # Hydra would take `tuned=` for a choice among the files of conf/tuned/
OPEN_KEYS = ("search.", "dataset.labels", "eval.metrics", "tuned")  # no file has the keys under these
SWEEP_CHOICE = "sweep@_global_"  # so that a sweep's file needs no header
SWEEP = f"+{SWEEP_CHOICE}"
THRESHOLD, SCALE = "graph.threshold", "scale"  # graph.threshold=scale stands for the values of the rating scale

Axes = dict[str, list[str]]  # each key, with its values as the command line would spell them

# Their values are text, in which Hydra's grammar would trip over `~`, `=`, `,` or a letter outside ASCII.
_TEXT_KEYS = re.compile(
    r"\w+_dir|tracking\.\w+|dataset\.(path|url|name|knowledge(_links)?|items|users|sheet|separator|decimal|time_format)"
    r"|dataset\.(columns|parts)\.\w+|dataset\.(item|user)_table\.(id|title|separator|sheet)"
)
_parser = cache(OverridesParser.create)


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


@lru_cache(4096)  # Hydra's parser takes a millisecond for a word, and each job of a sweep has the same ones
def parsed(word: str) -> Override:
    return _parser().parse_override(word)


def for_hydra(word: str, may_sweep: bool, force: bool = True) -> str:
    """A word of the command line or of a sweep's file, as Hydra needs it.

    With `force`, a plain value gets `++`. Hydra checks a sweep's values against the default model, which need not
    have the key, so `compose` checks them against each job's own files instead.
    """
    key, sign, text = word.partition("=")
    if key in ("sweep", "+sweep"):
        return f"{SWEEP}={text}"
    try:
        is_sweep = parsed(f"{key.lstrip('+')}{sign}{text}").is_sweep_override()
    except HydraException:
        if not _TEXT_KEYS.fullmatch(key):
            raise InputError(f"{word} cannot be read. Put a value with unusual characters in quotes.") from None
        is_sweep, text = False, quoted(text)
    if is_sweep and _TEXT_KEYS.fullmatch(key) and (not may_sweep or Path(text).exists()):
        text = quoted(text)
    elif is_sweep and not may_sweep:
        raise InputError(f"{word} gives several values. Add -m to run each, or write a list as [a,b].")
    is_plain = key not in GROUPS and not key.startswith(("+", "~", "hydra")) and (force or key.startswith(OPEN_KEYS))
    return f"{'++' * is_plain}{TUNED if key == 'tuned' else key}{sign}{text}"


def as_typed(word: str) -> str:
    return word.removeprefix("++").replace(f"{TUNED}=", "tuned=", 1).replace(SWEEP, "+sweep", 1)


def each_value(word: str) -> list[str]:
    """The words that a sweep such as `seed=range(3)` stands for, or the word itself."""
    if not (override := parsed(word)).is_sweep_override():
        return [word]
    if not override.is_discrete_sweep():
        raise InputError(f"{as_typed(word)} is not a list of values. To search a range, use `recsys tune`.")
    values = list(islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    if len(values) > MAX_JOBS:
        raise InputError(f"{as_typed(word)} has more values than the limit of {MAX_JOBS:,} jobs. Use `recsys tune`.")
    return [f"{word.partition('=')[0]}={value}" for value in dict.fromkeys(values)]
