"""The type and range of every setting. Their default values are in conf/, and only there."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
)

from recsys.errors import InputError
from recsys.files import hash_json
from recsys.secrets import concealed
from recsys.settings.dataset import DatasetSettings, SplitSettings
from recsys.settings.kinds import (
    Count,
    Natural,
    Number,
    Positive,
    Section,
    Seed,
    Switch,
    Text,
    Weight,
    checker_for,
)
from recsys.settings.messages import explain, reasons, unknown_key

MAX_CUTOFF = 1000
PROTOCOL_KEYS = {"mask_valid", "mask_dislikes", "users", "cold_users"}
SELECTABLE_METRICS = ("precision", "recall", "ndcg", "hit_rate", "mrr")


class GraphSettings(Section):
    threshold: Number | Literal["user_mean"] | None
    edges: Literal["likes", "dislikes", "all", "all_plus_noise", "likes_plus_noise"]
    backend: Literal["auto", "embedding_bag", "csr", "torch_sparse"]


class Component(Section):
    """A class to build. Every further key is an argument of its constructor."""

    model_config = ConfigDict(extra="allow")

    name: Text
    target: str = Field(alias="_target_")

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class SamplerSettings(Component):
    negatives: Annotated[Count, Field(le=4096)]
    positives: Literal["edges", "users"]


class OptimSettings(Section):
    name: Literal["adam", "adamw", "adagrad", "sgd"]
    lr: Positive
    batch_size: Count | Literal["all"]
    l2: Weight
    schedule: Literal["constant", "linear"]
    beta2: Annotated[Weight, Field(lt=1)]
    eps: Positive


class TrainerSettings(Section):
    max_epochs: Count
    accelerator: Literal["auto", "cpu", "gpu", "cuda"]
    devices: Count | Annotated[list[Natural], Field(min_length=1)]
    num_nodes: Count
    gradient_clip_val: Positive | None
    limit_train_batches: Count | None
    threads: Count | None
    checkpoint_seconds: Weight

    @property
    def ranks(self) -> int:
        return self.num_nodes * (self.devices if isinstance(self.devices, int) else len(self.devices))


class EvalSettings(Section):
    k: Annotated[list[Annotated[Count, Field(le=MAX_CUTOFF)]], Field(min_length=1)]
    select: str
    every: Count
    patience: Count
    mask_valid: Switch
    mask_dislikes: Switch
    users: Literal["all", "warm"]
    cold_users: Literal["popular", "model"]
    batch_size: Count | None

    @field_validator("k", mode="before")
    @classmethod
    def _one_cutoff_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, int) else value

    @field_validator("select")
    @classmethod
    def _names_a_metric(cls, value: str) -> str:
        metric, _, cutoff = value.lower().partition("@")
        if metric not in SELECTABLE_METRICS or not cutoff.isdecimal() or not 1 <= int(cutoff) <= MAX_CUTOFF:
            choices = ", ".join(SELECTABLE_METRICS)
            raise ValueError(f"must be a validation metric and a cut-off, such as ndcg@20; the metrics are {choices}")
        return f"{metric}@{int(cutoff)}"

    @property
    def cutoffs(self) -> list[int]:
        return sorted({*self.k, int(self.select.partition("@")[2])})


class TrackingSettings(Section):
    uri: Text | None
    experiment: Annotated[Text, Field(min_length=1, max_length=250)]


class TuneSettings(Section):
    trials: Count | None
    minutes: Positive | None
    prune: Switch


class Range(Section):
    low: Number
    high: Number
    log: Switch = False


class Settings(Section):
    model: Component
    dataset: DatasetSettings
    split: SplitSettings
    graph: GraphSettings
    sampler: SamplerSettings
    loss: Component
    optim: OptimSettings
    trainer: TrainerSettings
    eval: EvalSettings
    seed: Seed
    refit: Switch
    tuned: Switch | str
    search: dict[str, Range | Annotated[list[Any], Field(min_length=1)] | None] | None  # null: not searched
    tune: TuneSettings
    data_dir: Text
    cache_dir: Text | None
    run_dir: Text | None
    tracking: TrackingSettings
    overrides: list[str] = Field(default_factory=list)  # as the user gave them
    config_dirs: list[str] = Field(default_factory=list)  # where the user's own YAML files and classes lie

    def was_given(self, key: str) -> bool:
        """Whether the command line, a sweep or a Python caller set this key, or chose this group."""
        return any(override.lstrip("+~").partition("=")[0] == key for override in self.overrides)

    def flat(self) -> dict[str, Any]:
        return flatten(self.model_dump(mode="json", exclude={"search", "tune", "overrides", "config_dirs"}))

    def recipe(self) -> dict[str, Any]:
        """The settings that decide what is learnt from a given split, the seed apart."""
        learning = ("model.", "graph.", "sampler.", "loss.", "optim.", "refit")
        stopping = (
            "trainer.max_epochs",
            "trainer.gradient_",
            "trainer.limit_",
            "eval.select",
            "eval.every",
            "eval.patience",
        )
        return {key: value for key, value in self.flat().items() if key.startswith(learning + stopping)}

    def protocol_hash(self) -> str:
        # A change to the formula of a metric must raise its version here.
        return hash_json({"metrics": 2, "refit": self.refit, **self.eval.model_dump(include=PROTOCOL_KEYS)})

    def protocol_in_words(self) -> str:
        hidden = "training items of both signs" if self.eval.mask_dislikes else "training likes"
        validation = f"validation items {'hidden' if self.eval.mask_valid else 'left in'} at test"
        rules = ["full ranking", f"{hidden} hidden", "refitted on train plus validation" if self.refit else validation]
        return "; ".join(rules + ["only users with a training edge scored"] * (self.eval.users == "warm"))

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """A checked copy, with the given dotted keys replaced."""
        content = self.model_dump()
        for key, value in values.items():
            *sections, last = key.split(".")
            section = content
            for name in sections:
                section = section.get(name) or {}
            if last not in section:
                raise InputError(unknown_key(key, self.flat()))
            section[last] = value
        return check(content)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def check(content: Mapping[str, Any]) -> Settings:
    """Settings from plain values, or an InputError that names the first wrong one."""
    content = concealed(content)
    try:
        settings = Settings.model_validate(content)
    except ValidationError as error:
        raise InputError(explain(error, content)) from None
    for group in ("model", "sampler", "loss"):
        component = getattr(settings, group)
        if not component.target.startswith("recsys."):
            continue  # a user's class is checked against its own annotations when it is built
        for name, value in component.arguments.items():
            try:
                component.model_extra[name] = checker_for(name).validate_python(value)
            except ValidationError as error:
                raise InputError(f"{group}.{name}={value}: {reasons(error.errors())}.") from None
    return settings
