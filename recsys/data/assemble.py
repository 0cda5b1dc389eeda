"""Rows → a Split: rated, numbered, merged, filtered and split, with every row accounted for."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from recsys.data.account import EDGE, Account, in_words
from recsys.data.interactions import Interactions, keep_core, merge_repeats, number, times_of
from recsys.data.rows import Rows
from recsys.data.split import PARTS, Split
from recsys.data.splitting import assign_parts, overlaps_earlier_part, require_shared_ids
from recsys.data.synthetic import generate
from recsys.data.values import choose_threshold, refuse_unrated_marks, with_values
from recsys.errors import InputError
from recsys.settings.schema import Settings

FOLDS = 5
EXAMPLES = 5


@dataclass
class _Draft:
    """The data on its way to a Split. Each step replaces `data`, so that only one copy is in memory."""

    data: Interactions
    notes: list[str]
    has_values: bool = True
    time_problem: str | None = None
    lines: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)

    def keep(self, data: Interactions, reason_for_the_rest: str) -> None:
        self.left_out[reason_for_the_rest] += len(self.data) - len(data)
        self.data = data


def from_generated(settings: Settings) -> Split:
    assert settings.dataset.generate is not None
    draft = _Draft(generate(settings.dataset.generate), ["Synthetic data: its results say nothing about real users."])
    return _finish(draft, settings, str(settings.dataset.name))


def from_rows(files: list[tuple[str, Rows]], settings: Settings, name: str) -> Split:
    """From each file's part, or "all", and rows. The list is emptied: its text is the largest thing in memory."""
    return _finish(_numbered(files, settings), settings, name)


def _numbered(files: list[tuple[str, Rows]], settings: Settings) -> _Draft:
    dataset, notes = settings.dataset, _reading_notes([rows for _, rows in files])
    files[:] = [(part, with_values(rows, dataset)) for part, rows in files]
    lines = sum((rows.lines for _, rows in files), Counter[str]())
    left_out = sum((rows.left_out for _, rows in files), Counter[str]())
    if others := {reason: count for reason, count in lines.items() if reason not in ("data", "header", "blank")}:
        notes.append(f"Lines without a row: {in_words(others)}.")
    if left_out:
        notes.append(f"Rows that did not become an edge: {in_words(left_out)}.")
    if dataset.fold:
        files[:] = _as_fold(files, dataset.fold)
        notes.append(f"Fold {dataset.fold} of {FOLDS} is the test part.")
    has_values = "value" in files[0][1].frame.columns
    times = times_of([rows for _, rows in files], dataset.time_format)
    files[:] = [(part, replace(rows, frame=rows.frame.drop("time", "clock", strict=False))) for part, rows in files]
    data, id_notes = number(files)
    files.clear()
    if dataset.unrated is None and dataset.labels is None:
        refuse_unrated_marks(data.values)
    return _Draft(replace(data, times=times.numbers), notes + id_notes, has_values, times.problem, lines, left_out)


def _reading_notes(files: list[Rows]) -> list[str]:
    readings: dict[str, list[Rows]] = {}
    for rows in files:
        readings.setdefault(rows.understood, []).append(rows)
    return [
        f"Read {sum(rows.n_read for rows in alike):,} {'cells' if alike[0].format == 'matrix' else 'rows'} from "
        f"{', '.join([alike[0].source, *(Path(rows.source).name for rows in alike[1:])])}: {understood}."
        for understood, alike in readings.items()
    ]


def _as_fold(files: list[tuple[str, Rows]], fold: int) -> list[tuple[str, Rows]]:
    """Test on one of five files or, as GroupLens's u1 to u5 do, on one fifth of a single file's rows."""
    pieces = [rows for _, rows in files]
    if len(pieces) == 1:
        cuts = [len(pieces[0].frame) * place // FOLDS for place in range(FOLDS + 1)]
        pieces = [replace(pieces[0], frame=pieces[0].frame[cuts[at] : cuts[at + 1]]) for at in range(FOLDS)]
    if len(pieces) != FOLDS:
        raise InputError("This data comes with its own split. Leave dataset.fold out.")
    return [("test" if place == fold else "train", rows) for place, rows in enumerate(pieces, start=1)]


def _examples(draft: _Draft) -> list[list]:
    first = draft.data[np.arange(min(EXAMPLES, len(draft.data)))]
    times = [None] * len(first) if first.times is None or draft.time_problem else first.times.tolist()
    columns = first.user_ids.gather(first.users), first.item_ids.gather(first.items), first.values.tolist(), times
    return [list(row) for row in zip(*columns, strict=True)]


def _method(draft: _Draft, method: str) -> str:
    comes_split = bool(draft.data.parts.any())
    if method == "auto":
        return "given" if comes_split else "random"
    if method == "given" and not comes_split:
        raise InputError("split=given needs a folder with train.* and test.*. For one file, use split=random.")
    if method != "given" and comes_split:
        draft.data = replace(draft.data, parts=np.zeros_like(draft.data.parts))
        draft.notes.append("The parts that came with the data are pooled and split anew.")
    return method


def _finish(draft: _Draft, settings: Settings, name: str) -> Split:
    dataset, notes, examples = settings.dataset, draft.notes, _examples(draft)
    threshold, note = choose_threshold(draft.data.values, draft.has_values, dataset.threshold)
    notes.append(note)
    method = _method(draft, settings.split.name)

    merged, merge_notes = merge_repeats(draft.data, draft.time_problem, by_time=method in ("time", "leave_last_out"))
    draft.keep(merged, "repeated a pair")
    del merged
    notes += merge_notes
    if method == "given" and (overlap := overlaps_earlier_part(draft.data)).any():
        fate = "kept, as in the published protocol" if dataset.keep_overlap else "dropped"
        notes.append(f"{overlap.sum():,} held-out pairs are also in an earlier part, and are {fate}.")
        if not dataset.keep_overlap:
            draft.keep(draft.data[~overlap], "repeated a pair of an earlier part")
    core = dataset.core if dataset.core is not None else dataset.path_core if dataset.path else 0
    filtered_users = draft.data.user_ids.clear()
    if core > 1:
        n_items, reason = len(draft.data.item_ids), f"fell outside the {core}-core"
        in_core, filtered_users = keep_core(draft.data, core)
        draft.keep(in_core, reason)
        notes.append(
            f"{core}-core filtering removed {len(filtered_users):,} users, "
            f"{n_items - len(in_core.item_ids):,} items and {draft.left_out[reason]:,} edges."
        )
    parts, method_in_words = assign_parts(draft.data, method, settings.split)
    data = replace(draft.data, parts=parts)
    if draft.time_problem:
        data = replace(data, times=None)
        notes.append(f"The edges carry no times. {draft.time_problem}")
    train, valid, test = (data.edges(place) for place in range(len(PARTS)))
    notes += [dataset.note] if dataset.note else []
    account = Account(dict(draft.lines), {EDGE: len(data), **+draft.left_out}, examples)
    ids, synthetic = (data.user_ids, data.item_ids), dataset.generate is not None
    split = Split(
        name, *ids, train, valid, test, threshold, method_in_words, synthetic, notes, filtered_users, account=account
    )
    require_shared_ids(split, dataset.min_shared, is_given=method == "given")
    return split
