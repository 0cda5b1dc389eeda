"""The kinds of value that settings have. A constructor declares a setting as `Annotated[Kind, "its meaning"]`."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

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
Power = Annotated[Weight, Field(le=2)]
Hops = Annotated[Count, Field(le=12)]
Widths = Annotated[list[Count], Field(min_length=1)]
Dim = Annotated[Count, Field(le=8192), "the width of an embedding"]
Layers = Annotated[Natural, Field(le=64), "the depth of propagation"]
Auto = Literal["auto"]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]
Column = Natural | str | None


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)
