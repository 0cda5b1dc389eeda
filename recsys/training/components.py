"""The classes of a run's model, sampler and loss, built from their checked settings."""

from typing import Any

from recsys.losses.base import RankingLoss
from recsys.models.base import Recommender
from recsys.sampling.base import Sampler
from recsys.settings.classes import checked_arguments, declared, import_class, target_of
from recsys.settings.schema import Component, Settings

BASES = {"model": Recommender, "sampler": Sampler, "loss": RankingLoss}
OFFERED = ("graph", "negatives", "width")  # arguments that the framework supplies


def class_settings(kind: type) -> dict[str, Any]:
    """What a model's file would say of this class: its name, where it is, and its constructor's plain defaults."""
    defaults = {name: one.default for name, one in declared(kind).items() if name not in OFFERED}
    plain = {name: x for name, x in defaults.items() if isinstance(x, bool | int | float | str | None)}
    return {f"model.{key}": x for key, x in ({"name": kind.__name__, "_target_": target_of(kind)} | plain).items()}


def find_class(settings: Settings, group: str) -> Any:
    return import_class(getattr(settings, group).target, group, (BASES[group],), settings)


def _checked(kind: type, group: str, component: Component) -> dict[str, Any]:
    return checked_arguments(kind, group, component.name, component.arguments, OFFERED)


def with_checked_components(settings: Settings) -> Settings:
    """Refuses a wrong range. A whole number that stands for a float becomes one, so that 1 and 1.0 are one setting."""
    floats = {
        f"{group}.{name}": value
        for group in BASES
        for name, value in _checked(find_class(settings, group), group, getattr(settings, group)).items()
        if isinstance(value, float)
    }
    return settings.changed(floats)


def construct(kind: Any, group: str, component: Component, **offered: Any) -> Any:
    """Call a class with its checked settings, and with whatever it takes of `offered`."""
    taken = {name: value for name, value in offered.items() if name in declared(kind)}
    return kind(**taken | _checked(kind, group, component))
