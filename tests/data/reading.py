"""Preparing data under settings that are composed once: composing takes far longer than reading a small file."""

from functools import cache

from recsys.data.prepare import prepare, prepare_frames
from recsys.settings.dataset import DatasetSettings
from tests.helpers import settings_for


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
