"""The types and ranges of the settings that decide which data is read, and how it is split."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from recsys.settings.kinds import Column, Count, Natural, Number, Positive, Section, Seed, Share, Switch, Text, Weight


class Columns(Section):
    user: Column
    item: Column
    value: Column
    time: Column


class Subset(Section):
    rows: Count
    users: Count
    likes: Count


class Generator(Section):
    users: Count
    items: Count
    edges: Count
    dislike_share: Share
    topics: Count
    ratings: Switch
    scale: Positive
    seed: Seed


class DatasetSettings(Section):
    name: Text | None
    path: Text | None
    threshold: Number | None
    format: Literal["auto", "table", "adjacency", "zhihu", "wechat_challenge"]
    columns: Columns
    header: Switch | None
    separator: Annotated[str, Field(min_length=1)] | None
    decimal: Literal[".", ","] | None
    encoding: str
    time_format: str | None
    labels: dict[Text, Number] | None
    core: Natural | None
    path_core: Natural
    keep_overlap: Switch
    fold: Annotated[Count, Field(le=5)] | None
    layouts: list[dict[Literal["all", "train", "valid", "test"], str | list[str]]]
    download: Switch
    url: str | None
    checksum: str | list[str] | None
    rows: Count | None
    terms: str | None
    note: str | None
    stand_in: str
    subset: Text | None
    subsets: dict[str, Subset] | None
    watch_ratio: tuple[Weight, Weight] | None
    generate: Generator | None
    knowledge: Text | None

    @model_validator(mode="after")
    def _subset_exists(self) -> Self:
        if self.subsets and self.subset_counts is None:
            raise ValueError(f"dataset.subset must be one of {', '.join(self.subsets).replace('first_', '')}")
        return self

    @property
    def subset_counts(self) -> Subset | None:
        return (self.subsets or {}).get(f"first_{self.subset}")  # a key of Hydra's cannot start with a digit


class SplitSettings(Section):
    name: Literal["auto", "given", "random", "time", "leave_last_out"]
    valid: Annotated[Share, Field(gt=0)]
    test: Annotated[Share, Field(gt=0)]
    seed: Seed

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.valid + self.test >= 1:
            raise ValueError("split.valid + split.test must be below 1, to leave rows for training")
        return self
