"""Keeping the passwords and tokens of addresses out of everything that is stored or shown.

Settings hold an address only in its masked form, such as `http://me:***@host`. The whole address waits in an
environment variable, which a sweep's workers inherit, until the code that connects asks for it with `revealed`.
"""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

MASK = "***"
VAULT = "RECSYS_ADDRESSES"

_SCHEME = r"[A-Za-z][\w+.-]{0,30}://"
_ADDRESS = re.compile(rf"""{_SCHEME}(?:(?!,{_SCHEME}|['"](?![^\s@]*@)|[\],]+(?:\s|$))\S)+""")
_SECRETS = [
    re.compile(r"^([^/]*//[^/:]*:)(?!\d+/).+(?=@)"),  # a password may hold any sign; digits and a / are a port
    re.compile(r"^([^/]*//)[^/:]+(?=@)"),  # a token in the place of the user's name
    re.compile(r"(?i)([?&][\w-]*(?:token|password|secret|api_?key|signature|credential)=|[?&]sig=)[^&#]+"),
]


def _masked_address(address: str) -> str:
    for secret in _SECRETS:
        address = secret.sub(rf"\1{MASK}", address)
    return address


def masked(text: str) -> str:
    """The text with the secret parts of every address in it replaced by the mask."""
    return _ADDRESS.sub(lambda found: _masked_address(found[0]), text) if "://" in text else text


def _vault() -> dict[str, str]:
    return json.loads(os.environ.get(VAULT, "{}"))


def concealed(value: Any) -> Any:
    """A text, or nested lists and mappings, with every address masked and remembered for `revealed`."""
    if isinstance(value, Mapping):
        return {key: concealed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [concealed(inner) for inner in value]
    if not isinstance(value, str) or "://" not in value:
        return value
    for address in _ADDRESS.findall(value):
        if (shown := _masked_address(address)) != address:
            os.environ[VAULT] = json.dumps(_vault() | {shown: address})
    return masked(value)


def revealed(value: Any) -> Any:
    """The address to connect to, for a value that is one.

    A later process, such as `resume`, does not know the secret. It gets the address without a login, so that the
    client's own means apply, such as MLFLOW_TRACKING_PASSWORD.
    """
    if not isinstance(value, str) or MASK not in value:
        return value
    return _vault().get(value) or re.sub(rf"(?<=://)[^/]*{re.escape(MASK)}@", "", value)
