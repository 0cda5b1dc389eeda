"""The evaluation protocol: who is scored, which items are ranked for them, and which are hidden."""

import numpy as np

from recsys.data.split import Edges, Split
from recsys.errors import InputError
from recsys.evaluation.warm import has_training_edge
from recsys.graph.perturb import perturbed
from recsys.settings.schema import Settings

PART_NAMES = {"valid": "validation", "test": "test"}


def trained_on(split: Split, part: str, settings: Settings) -> Split:
    """The split on which the model that is scored on this part was trained, before any perturbation."""
    return split.refitted() if part == "test" and settings.refit else split


def hidden_edges(split: Split, part: str, settings: Settings) -> Edges:
    """Returns the edges to hide. Under `perturb`, they include both the dropped and the added ones."""

    def masked(edges: Edges) -> Edges:
        return edges if settings.eval.mask_dislikes else edges[edges.values >= split.threshold]

    split = trained_on(split, part, settings)
    hidden = masked(split.train | split.valid if part == "test" and settings.eval.mask_valid else split.train)
    return hidden | masked(perturbed(split, settings.perturb).train) if settings.perturb.is_active else hidden


def candidate_edges(split: Split, part: str, settings: Settings) -> Edges | None:
    """The only pairs that are ranked, or None for the whole catalogue."""
    return split.parts[part] if settings.eval.candidates == "rated" else None


def warm_users(split: Split, part: str, settings: Settings) -> np.ndarray:
    """For each user, whether they have a training edge. `perturb` changes nothing here, so its runs score alike."""
    return has_training_edge(split, with_valid=part == "test" and settings.refit)


def scored_edges(split: Split, part: str, settings: Settings) -> Edges:
    """The held-out edges of the users whom `eval.users` admits."""
    held_out = split.parts[part]
    return held_out[warm_users(split, part, settings)[held_out.users]] if settings.eval.users == "warm" else held_out


def scored_users(split: Split, part: str, settings: Settings) -> np.ndarray:
    held_out = scored_edges(split, part, settings)
    return np.unique(held_out.users[held_out.values >= split.threshold])


def require_measurable(split: Split, part: str, settings: Settings) -> None:
    """Refuses a part on which the settings could not tell one model from another."""
    held_out, subject = split.parts[part], f"{PART_NAMES[part]} part of {split.name}"
    if not len(users := held_out.users[held_out.values >= split.threshold]):
        raise InputError(
            f"The {subject} has no likes ({len(held_out):,} rows), so nothing can be "
            "measured. Users need several interactions each: give more data, or lower dataset.threshold."
        )
    if not warm_users(split, part, settings)[users].any():
        raise InputError(
            f"No user with a like in the {subject} has a training edge, so all models would "
            "score the same. Use split=random or split=leave_last_out, or check that the parts share their ids."
        )
    is_limited = part == "valid" and settings.eval.max_dislike_rate is not None
    if not (is_limited or settings.eval.candidates == "rated"):
        return
    if not np.isin(held_out.users[held_out.values < split.threshold], scored_users(split, part, settings)).any():
        problem = f"No scored user has both a like and a dislike in the {subject}"
        if is_limited:
            raise InputError(f"{problem}, so there is no dislike rate to limit. Leave eval.max_dislike_rate out.")
        raise InputError(f"{problem}, so every order of their rated items is perfect. Use eval.candidates=catalogue.")
