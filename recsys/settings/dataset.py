"""The types and ranges of the settings that decide which data is read, and how it is split."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from recsys.settings.kinds import Column, Count, Natural, Number, Positive, Section, Seed, Share, Switch, Text, Weight


class Columns(Section):
    user: Column
    item: Column
    value: Column
    time: Column
    like: Column = None
    dislike: Column = None
    clock: Column = None  # the time of day, where `time` holds only the date


class Parts(Section):
    train: Text | None = None
    valid: Text | None = None
    test: Text | None = None


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


ColumnList = Annotated[list[Natural | str], BeforeValidator(_as_list)]
Separator = Annotated[str, Field(min_length=1)]


class KnownTable(Section):
    """A publisher's table of items or users, which a preset looks for beside the ratings."""

    file: str
    encoding: str | None = None
    separator: Separator | None = None
    names: list[str] | None = None
    features: ColumnList | None = None


class NodeTable(Section):
    """How a table of items or of users is read."""

    id: Column = None
    title: Column = None
    features: ColumnList | None = None  # None: every column that says something
    categories: ColumnList = Field(default_factory=list)  # columns whose numbers are labels
    names: list[Text] | None = None
    header: Switch | None = None
    separator: Separator | None = None
    encoding: str | None = None
    sheet: Text | None = None
    known: list[KnownTable] = Field(default_factory=list)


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
    title: Text | None = None
    path: Text | None
    threshold: Number | None
    format: Literal["auto", "table", "adjacency", "matrix", "impressions", "zhihu", "wechat_challenge"]
    columns: Columns
    header: Switch | None
    separator: Separator | None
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
    url: str | list[str] | None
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
    knowledge_links: Text | None = None
    sheet: Text | None = None
    unrated: Annotated[list[Number | str], BeforeValidator(_as_list)] | None = None
    parts: Parts = Parts()
    min_shared: Share = 0.03
    items: Literal[False] | Text | None = None
    users: Literal[False] | Text | None = None
    item_table: NodeTable = NodeTable()
    user_table: NodeTable = NodeTable()

    @model_validator(mode="after")
    def _subset_exists(self) -> Self:
        if self.subsets and self.subset_counts is None:
            raise ValueError(f"dataset.subset must be one of {', '.join(self.subsets).replace('first_', '')}")
        return self

    @property
    def urls(self) -> list[str]:
        """The publisher's address, and then its mirrors."""
        return [self.url] if isinstance(self.url, str) else self.url or []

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
