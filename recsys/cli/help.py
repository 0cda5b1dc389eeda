"""`recsys --help model=NAME`: the settings that a model, its loss and its sampler declare."""

import json
from argparse import Namespace
from typing import Any

from recsys.cli.overrides import single_settings
from recsys.cli.terminal import say, show_table
from recsys.models.base import SolvedModel
from recsys.settings.classes import declared
from recsys.settings.schema import Settings
from recsys.training.components import BASES, find_class

COLUMNS = ["setting", "value", "range", "meaning"]
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def _in_words(schema: dict[str, Any]) -> str:
    """Describes a type and its range, given its JSON schema."""
    if "anyOf" in schema:
        return " or ".join(map(_in_words, schema["anyOf"]))
    if choices := schema.get("enum", [schema["const"]] if "const" in schema else []):
        return ", ".join(map(str, choices))
    if members := schema.get("prefixItems", [schema["items"]] if "items" in schema else []):
        return f"list of {_in_words(members[0])}"
    bounds = [f"{sign} {schema[name]:g}" for name, sign in _BOUNDS.items() if name in schema]
    return " ".join([schema.get("type", "any"), ", ".join(bounds)]).strip()


def setting_rows(settings: Settings, group: str) -> list[list[str]]:
    """The `COLUMNS` of each setting of the model, the sampler or the loss. Values are spelt as on the command line."""
    takes = declared(find_class(settings, group))
    return [
        [f"{group}.{name}", json.dumps(value).strip('"'), _in_words(one.checker.json_schema()), one.meaning]
        for name, value in getattr(settings, group).arguments.items()
        if (one := takes.get(name))
    ]


def show_settings(options: Namespace) -> int:
    settings = single_settings(options.overrides, options.config_dir)
    for group in ["model"] if issubclass(find_class(settings, "model"), SolvedModel) else BASES:
        kind, component = find_class(settings, group), getattr(settings, group)
        say(f"\n{group}={component.name}", "bold")
        say((kind.__doc__ or "").partition("\n")[0])
        if rows := setting_rows(settings, group):
            show_table(COLUMNS, rows, left=4)
    return 0
