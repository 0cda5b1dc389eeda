"""Preparing data under settings that are composed once: composing takes far longer than reading a small file."""

import re
import shlex
from functools import cache, partial

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from recsys.data.prepare import prepare, prepare_frames
from recsys.errors import InputError
from recsys.settings.dataset import DatasetSettings
from tests.helpers import ratings, settings_for

ROWS = ratings(12, 15, 8)
RATED = sorted(row[:3] for row in ROWS)
NUMBERED = [(int(user[1:]), int(item[1:]), rating) for user, item, rating, _ in ROWS]
AS_TEXT = sorted((str(user), str(item), rating) for user, item, rating in NUMBERED)


@cache
def _composed(split):
    return settings_for(dataset="file", split=split)


def file_settings(split="auto", **dataset):
    settings = _composed(split)
    merged = settings.dataset.model_dump()
    merged |= {key: merged[key] | value if isinstance(merged[key], dict) else value for key, value in dataset.items()}
    return settings.model_copy(update={"dataset": DatasetSettings.model_validate(merged)})


def read(path, **settings):
    return prepare(file_settings(path=str(path), **settings))


def read_dataframe(frame, **settings):
    return prepare_frames(frame, file_settings(**settings))


def advised(path, **settings):
    """The split for each override that the refusal of a file offers, as a shell and Hydra take its printed form."""
    with pytest.raises(InputError) as refusal:
        read(path, **settings)
    override = r"""(?:'dataset\.[^']+'|"dataset\.[^"]+"|dataset\.[\w.]+=(?:[%\w.]*\w|\.))"""
    offers = re.findall(rf"{override}(?: {override})*", str(refusal.value))
    return [cache(partial(_following, offer, path, settings)) for offer in offers]


def _following(offer, path, settings):
    changes = {}
    for override in OverridesParser.create().parse_overrides(shlex.split(offer)):
        key, _, inner = override.key_or_group.removeprefix("dataset.").partition(".")
        value = override.value()
        changes[key] = (settings | changes).get(key, {}) | {inner: value} if inner else value
    return read(path, **settings | changes)
