"""The type and range of every setting. Their default values are in conf/, and only there."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from recsys.errors import InputError
from recsys.files import hash_json
from recsys.secrets import concealed
from recsys.settings.dataset import DatasetSettings, SplitSettings
from recsys.settings.evaluation import EvalSettings, PerturbSettings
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
)
from recsys.settings.messages import explain, unknown_key
from recsys.settings.tracking import TrackingSettings

PROVENANCE = {"overrides", "pinned", "non_default", "config_dirs"}  # where the settings came from
NOT_PASSED_THROUGH = {
    "callbacks": "use the group callbacks=NAME, or +callbacks.NAME._target_=CLASS",
    "logger": "use the group logger=NAME, or +logger.NAME._target_=CLASS",
    "limit_test_batches": "runs are comparable only if each scores the whole test part",
    "overfit_batches": "validation ranks users, and cannot take training batches. Use trainer.limit_train_batches",
}
# The Trainer's arguments that say where a run executes or what it prints, and not what it learns.
NOT_IN_RECIPE = tuple(
    f"trainer.{start}"
    for start in [
        "accelerator",
        "devices",
        "num_nodes",
        "threads",
        "checkpoint_seconds",
        "strategy",
        "profiler",
        "enable_",
        "log_",
        "default_",
    ]
)


class GraphSettings(Section):
    threshold: Number | Literal["user_mean"] | None
    edges: Literal["likes", "dislikes", "all", "all_plus_noise", "likes_plus_noise"]
    backend: Literal["auto", "embedding_bag", "csr", "torch_sparse"]
    precision: Literal["auto", "bf16", 32]


class Component(Section):
    """A class to build. Every further key is an argument of its constructor."""

    model_config = ConfigDict(extra="allow")

    name: Text
    target: str = Field(alias="_target_")

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class SamplerSettings(Component):
    negatives: Annotated[Count, Field(le=4096)] | Literal["auto"]
    positives: Literal["edges", "users"]


class OptimSettings(Section):
    name: Literal["adam", "adamw", "adagrad", "sgd"]
    lr: Positive
    batch_size: Count | Literal["auto", "all"]
    l2: Weight
    schedule: Literal["plateau", "constant", "linear"]
    shared_factor: Positive = 1.0
    least_epochs: Natural = 0
    milestones: list[Count]
    gamma: Annotated[Positive, Field(lt=1)]
    beta2: Annotated[Weight, Field(lt=1)]
    eps: Positive


class TrainerSettings(Section):
    """Every further key is an argument of Lightning's Trainer."""

    model_config = ConfigDict(extra="allow")

    max_epochs: Count
    accelerator: Literal["auto", "cpu", "gpu", "cuda"]
    devices: Count | Annotated[list[Natural], Field(min_length=1)] | Literal["auto", -1]
    num_nodes: Count
    precision: Literal[32, "32-true", "bf16-mixed", "16-mixed"]
    gradient_clip_val: Positive | None
    limit_train_batches: Count | Annotated[Positive, Field(le=1)] | None
    threads: Count | None
    checkpoint_seconds: Weight
    compile: Switch | Literal["inductor", "aot_eager"] = False

    @model_validator(mode="after")
    def _has_no_key_with_another_home(self) -> Self:
        for key, remedy in NOT_PASSED_THROUGH.items():
            if key in self.passed_through:
                raise ValueError(f"trainer.{key} cannot be set: {remedy}")
        return self

    @property
    def passed_through(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @property
    def devices_per_node(self) -> int:
        if isinstance(self.devices, list):
            return len(self.devices)
        if isinstance(self.devices, int) and self.devices > 0:
            return self.devices
        import torch  # only now, since settings are checked before it is imported

        return 1 if self.accelerator == "cpu" else max(1, torch.cuda.device_count())

    @property
    def ranks(self) -> int:
        return self.num_nodes * self.devices_per_node


class TuneSettings(Section):
    trials: Count | None
    minutes: Positive | None
    prune: Switch
    jobs: Count | None = None


class Range(Section):
    low: Number
    high: Number
    log: Switch = False


class Settings(Section):
    model: Component
    dataset: DatasetSettings
    split: SplitSettings
    perturb: PerturbSettings
    graph: GraphSettings
    sampler: SamplerSettings
    loss: Component
    optim: OptimSettings
    trainer: TrainerSettings
    callbacks: dict[str, dict[str, Any] | None] = Field(default_factory=dict)  # each with a _target_
    logger: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    eval: EvalSettings
    label: Text | None = None
    seed: Seed
    refit: Switch
    tuned: Switch | str
    search: dict[str, Range | Annotated[list[Any], Field(min_length=1)] | None] | None  # null: not searched
    tune: TuneSettings
    data_dir: Text
    cache_dir: Text | None
    run_dir: Text | None
    tracking: TrackingSettings
    overrides: list[str] = Field(default_factory=list)  # that repeat the run. Nothing else depends on them
    pinned: list[str] = Field(default_factory=list)  # keys that the user or a variant set, which tuning leaves alone
    non_default: list[str] = Field(default_factory=list)  # keys whose values are not those of the model and the dataset
    config_dirs: list[str] = Field(default_factory=list)  # where the user's own YAML files and classes lie

    def differs(self, *keys: str) -> str | None:
        """The first of these keys, or under them, that is not as the model's and the dataset's files have it."""
        return next((name for name in self.non_default if is_under(name, keys)), None)

    def flat(self) -> dict[str, Any]:
        return flatten(self.model_dump(mode="json", exclude={"search", "tune", *PROVENANCE}))

    def recipe(self) -> dict[str, Any]:
        """The settings that decide what is learnt from a given split, the seed apart."""
        learning = ("model.", "perturb.", "graph.", "sampler.", "loss.", "optim.", "refit")
        stopping = (
            "trainer.",
            "callbacks.",
            "eval.select",
            "eval.max_dislike_rate",
            "eval.every",
            "eval.sample",
            "eval.patience",
        )
        return {
            key: value
            for key, value in self.flat().items()
            if key.startswith(learning + stopping) and not key.startswith(NOT_IN_RECIPE)
        }

    def protocol_hash(self) -> str:
        return hash_json(self.eval.protocol(self.refit))

    def protocol_in_words(self) -> str:
        return self.eval.protocol_in_words(self.refit)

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


def is_under(key: str, names: Iterable[str]) -> bool:
    """Whether a dotted key is one of these, or lies within one."""
    return any(f"{key}.".startswith(f"{name}.") for name in names)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def _by_setting(search: Mapping[str, Any]) -> dict[str, Any]:
    """A search space by dotted keys. A model's file has those, while an override such as search.optim.lr.high nests."""
    space: dict[str, Any] = {}
    for key, value in flatten(search).items():
        setting, _, field = key.rpartition(".")
        if field in Range.model_fields:
            space[setting] = (old if isinstance(old := space.get(setting), dict) else {}) | {field: value}
        else:
            space[key] = value
    return space


def check(content: Mapping[str, Any]) -> Settings:
    """Settings from plain values, or an InputError that names the first wrong one."""
    content = concealed({**content, "search": _by_setting(content.get("search") or {})})
    try:
        return Settings.model_validate(content)
    except ValidationError as error:
        raise InputError(explain(error, content)) from None
