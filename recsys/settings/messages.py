"""What is wrong with a setting, in words."""

import difflib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import ValidationError


def suggest(word: str, known: Any) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def unknown_key(key: str, known: Any) -> str:
    is_lightnings = key.startswith(("trainer.", "callbacks.", "logger."))
    remedy = f"Lightning's arguments are added as +{key}=VALUE." if is_lightnings else "`--cfg job` lists the settings."
    return f"There is no setting {key}.{suggest(key, known)} {remedy}"


def explain(error: "ValidationError", content: Any) -> str:
    # pydantic names a union's member in the location, and a range of `search` is one.
    problems: list[Any] = [one | {"loc": [step for step in one["loc"] if step != "Range"]} for one in error.errors()]
    path = []
    for step in problems[0]["loc"]:
        if not isinstance(content, Mapping):
            break  # what follows names a member of a union, or a place in a list
        path.append(str(step))
        content = content.get(step)
    key = ".".join(path)
    if problems[0]["type"] == "extra_forbidden":
        return unknown_key(key, [])
    if problems[0]["type"] == "missing":
        return f"The setting {key} is missing. Add it to the YAML file."
    why = reasons([problem for problem in problems if list(problem["loc"][: len(path)]) == path])
    return f"{why}." if isinstance(content, Mapping) else f"{key}={content}: {why}."


def reasons(problems: list[Any]) -> str:
    messages = (problem["msg"].removeprefix("Value error, ").removeprefix("Input ") for problem in problems)
    return ", or ".join(dict.fromkeys(messages))
