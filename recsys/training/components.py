"""Finding the class of a model, sampler or loss, and holding its settings to what its constructor declares."""

import inspect
import pkgutil
from functools import cache
from typing import Any, NamedTuple, get_args, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from recsys.errors import InputError
from recsys.losses.base import RankingLoss
from recsys.models.base import Recommender
from recsys.sampling.base import Sampler
from recsys.secrets import revealed
from recsys.settings.messages import reasons, suggest
from recsys.settings.places import make_importable
from recsys.settings.schema import Component, Settings

BASES = {"model": Recommender, "sampler": Sampler, "loss": RankingLoss}
OFFERED = ("graph", "negatives", "width")  # arguments that the framework supplies

_given_classes: dict[str, type] = {}  # from Python, where a class of a notebook or a function cannot be imported


class Declared(NamedTuple):
    checker: TypeAdapter
    meaning: str
    default: Any  # inspect.Parameter.empty if there is none


@cache
def declared(kind: type) -> dict[str, Declared]:
    """The arguments of a constructor. The last text in an `Annotated` type is its meaning."""
    constructor: Any = inspect.getattr_static(kind, "__init__")
    hints, found = get_type_hints(constructor, include_extras=True), {}
    for name, parameter in list(inspect.signature(constructor).parameters.items())[1:]:
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            hint = hints.get(name, Any)
            texts = [text for text in get_args(hint) if isinstance(text, str) and hasattr(hint, "__metadata__")]
            checker = TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True))
            found[name] = Declared(checker, texts[-1] if texts else "", parameter.default)
    return found


def class_settings(kind: type) -> dict[str, Any]:
    """What a model's file would say of this class: its name, where it is, and its constructor's plain defaults."""
    _given_classes[target := f"{kind.__module__}.{kind.__qualname__}"] = kind
    defaults = {name: one.default for name, one in declared(kind).items() if name not in OFFERED}
    plain = {name: x for name, x in defaults.items() if isinstance(x, bool | int | float | str | None)}
    return {f"model.{key}": value for key, value in ({"name": kind.__name__, "_target_": target} | plain).items()}


def import_class(target: str, key: str, bases: tuple[type, ...], settings: Settings) -> Any:
    make_importable(settings.config_dirs)
    try:
        found = _given_classes.get(target) or pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{key}._target_={target} cannot be imported ({error}). Put its file in the folder of --config-dir. "
            "For a stored run whose source you trust, --trust-code uses the copy in its folder."
        ) from None
    # Nothing else is ever called, so the config of a run folder from elsewhere cannot run just any function.
    if not (isinstance(found, type) and issubclass(found, bases)):
        names = " or ".join(f"{base.__module__}.{base.__name__}" for base in bases[:2])
        raise InputError(f"{key}._target_={target} must be a subclass of {names}.")
    return found


def find_class(settings: Settings, group: str) -> Any:
    return import_class(getattr(settings, group).target, group, (BASES[group],), settings)


def _checked(kind: type, group: str, component: Component) -> dict[str, Any]:
    takes, arguments = declared(kind), {}
    for name, value in component.arguments.items():
        if name not in takes:
            raise InputError(f"{component.name} has no setting {group}.{name}.{suggest(name, takes)}")
        try:
            arguments[name] = takes[name].checker.validate_python(revealed(value))
        except ValidationError as error:
            raise InputError(f"{group}.{name}={value}: {reasons(error.errors())}.") from None
    for name, one in takes.items():
        if name not in (*arguments, *OFFERED) and one.default is inspect.Parameter.empty:
            raise InputError(f"{component.name} needs the setting {group}.{name}. Give it, or add it to its YAML file.")
    return arguments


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
