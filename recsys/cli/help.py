"""`recsys --help model=NAME`: the settings that a model, its loss and its sampler declare."""

from argparse import Namespace
from typing import Any

from recsys.cli.overrides import single_settings
from recsys.cli.terminal import say, show_table
from recsys.models.base import SolvedModel
from recsys.settings.classes import declared
from recsys.training.components import BASES, find_class

_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def _in_words(schema: dict[str, Any]) -> str:
    """A type and its range, from its JSON schema."""
    if "anyOf" in schema:
        return " or ".join(map(_in_words, schema["anyOf"]))
    if choices := schema.get("enum", [schema["const"]] if "const" in schema else []):
        return ", ".join(map(str, choices))
    if members := schema.get("prefixItems", [schema["items"]] if "items" in schema else []):
        return f"list of {_in_words(members[0])}"
    bounds = [f"{sign} {schema[name]:g}" for name, sign in _BOUNDS.items() if name in schema]
    return " ".join([schema.get("type", "any"), ", ".join(bounds)]).strip()


def show_settings(options: Namespace) -> int:
    settings = single_settings(options.overrides, options.config_dir)
    for group in ["model"] if issubclass(find_class(settings, "model"), SolvedModel) else BASES:
        kind, component = find_class(settings, group), getattr(settings, group)
        say(f"\n{group}={component.name}", "bold")
        say((kind.__doc__ or "").partition("\n")[0])
        takes = declared(kind)
        rows = [
            [f"{group}.{name}", str(value), _in_words(takes[name].checker.json_schema()), takes[name].meaning]
            for name, value in component.arguments.items()
            if name in takes
        ]
        if rows:
            show_table(["setting", "value", "range", "meaning"], rows, left=4)
    return 0
