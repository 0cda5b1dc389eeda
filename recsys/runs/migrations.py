"""Reading run folders of earlier formats. Their files stay as they are, and are brought up to date in memory."""

from typing import Any

FORMAT = 2


def migrate_settings(content: dict[str, Any], version: int) -> dict[str, Any]:
    """The content of a `config.yaml`, with each later setting at the value that gives the stored run's behaviour."""
    if version < 2:
        content["optim"] = {"schedule": "constant", "beta2": 0.999, "eps": 1e-8} | content["optim"]
        # Format 1 let each model rank the users that it had never seen, and only this one gave them popular items.
        gave_popular_items = content["model"]["_target_"] == "recsys.models.signed_filter.SignedFilter"
        content["eval"] |= {"users": "all", "cold_users": "popular" if gave_popular_items else "model"}
    return content
