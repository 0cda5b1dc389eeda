"""Finding a class that a setting names, and holding its arguments to what its constructor declares."""

import inspect
import pkgutil
from collections.abc import Container, Mapping
from functools import cache
from typing import Any, NamedTuple, get_args, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from recsys.errors import InputError
from recsys.secrets import revealed
from recsys.settings.messages import reasons, suggest
from recsys.settings.places import make_importable
from recsys.settings.schema import Settings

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


def target_of(kind: type) -> str:
    """The `_target_` by which this process finds the class from now on."""
    _given_classes[target := f"{kind.__module__}.{kind.__qualname__}"] = kind
    return target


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


def checked_arguments(
    kind: type, key: str, owner: str, given: Mapping[str, Any], offered: Container[str] = ()
) -> dict[str, Any]:
    """`given` are the settings under `key`, `owner` is their name in messages, and the framework supplies `offered`."""
    takes, arguments = declared(kind), {}
    for name, value in given.items():
        if name not in takes:
            raise InputError(f"{owner} has no setting {key}.{name}.{suggest(name, takes)}")
        try:
            arguments[name] = takes[name].checker.validate_python(revealed(value))
        except ValidationError as error:
            raise InputError(f"{key}.{name}={value}: {reasons(error.errors())}.") from None
    for name, one in takes.items():
        if name not in arguments and name not in offered and one.default is inspect.Parameter.empty:
            raise InputError(f"{owner} needs the setting {key}.{name}. Give it, or add it to its YAML file.")
    return arguments
