"""The kinds of value that settings have."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

Count = Annotated[int, Field(ge=1, strict=True)]
Natural = Annotated[int, Field(ge=0, strict=True)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Weight = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, lt=1)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Signed = Annotated[Number, Field(ge=-1, le=1)]
Exponent = Annotated[Number, Field(ge=-2, le=2)]
Seed = Annotated[Natural, Field(lt=2**32)]
Switch = Annotated[bool, Field(strict=True)]
Auto = Literal["auto"]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]
Column = Natural | str | None


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)


# What the constructors of the shipped models, samplers and losses accept. A name means one thing in all of them.
PARAMETERS: dict[str, Any] = {
    "dim": Annotated[Count, Field(le=8192)],
    "layers": Annotated[Natural, Field(le=64)],
    "negative_layers": Annotated[Natural, Field(le=64)],
    "margin": Signed | Auto,
    "sign_weight": Weight | Auto,
    "omega": Weight,
    "mlp_l2": Weight,
    "negative_encoder": Switch,
    "sign_loss": Switch,
    "hidden": Annotated[list[Count], Field(min_length=1)],
    "dropout": Share,
    "message_dropout": Share,
    "node_dropout": Share,
    "factors": Count,
    "iterations": Count,
    "correlation_weight": Weight,
    "correlation_sample": Count,
    "gap": Weight,
    "smoothing": Share,
    "missing_weight": Positive,
    "augmentation": Literal["edge_drop", "node_drop", "random_walk"],
    "drop_rate": Share,
    "contrast_weight": Weight,
    "temperature": Positive,
    "neighbours": Count,
    "shrink": Weight,
    "dislike_weight": Signed | Auto,
    "ridge": Positive,
    "power": Annotated[Weight, Field(le=2)],
    "dislike_scale": Number,
    "dislike_direction": Number,
    "cosine": Switch,
    "shared_negatives": Natural,
    "pool": Count,
    "rank_scale": Positive,
    "memory": Count,
    "fresh": Count,
    "variance_weight": Weight,
    "warmup_epochs": Natural,
    "role": Literal["discriminator", "generator"],
    "lr": Positive,
    "window": tuple[Fraction, Fraction],
    "most_hard": Natural,
    "solver_steps": Count,
    "walks": Count,
    "hops": Annotated[Count, Field(le=12)],
    "use_knowledge": Switch,
    "generator": Switch,
    "deleter": Switch,
    "completion": Switch,
    "gradient_match": Switch,
    "link_threshold": Number,
    "cosine_weight": Weight,
    "completion_prior": Weight,
    "completion_epochs": Count,
    "min_common": Count,
    "gate_threshold": Share,
    "noise": Weight,
    "contrast_layer": Count,
    "eigenvectors": Count,
    "rank": Annotated[Count, Field(le=8192)] | Auto,
    "spectrum_power": Exponent | Auto,
    "tail_weight": Weight | Auto,
    "history_power": Exponent | Auto,
    "popularity_power": Exponent | Auto,
    "like_rate_power": Annotated[Weight, Field(le=8)] | Auto,
    "user_power": Fraction,
    "item_power": Fraction,
    "product_dim": Annotated[Count, Field(le=8192)] | None,
    "use_features": Switch,
    "init": Literal["normal", "xavier"],
    "l2_on": Literal["table", "output"],
}


@cache
def checker_for(parameter: str) -> TypeAdapter:
    return TypeAdapter(PARAMETERS.get(parameter, Any))
