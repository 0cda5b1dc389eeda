"""From settings, or from a DataFrame, to a Split. What is read from files is cached by content and settings."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from filelock import FileLock

from recsys.data.interactions import Interactions, TimeReader, keep_core, merge_repeats, number
from recsys.data.knowledge import knowledge_files, read_knowledge
from recsys.data.locate import Files, cache_folder, locate
from recsys.data.publishers import FEED_INFO, read_wechat_challenge, read_zhihu
from recsys.data.readers import Rows, read_file, read_frame
from recsys.data.split import PARTS, Split
from recsys.data.splitting import assign_parts, overlaps_earlier_part
from recsys.data.synthetic import generate
from recsys.data.values import choose_threshold
from recsys.errors import InputError
from recsys.files import atomic, hash_file, hash_json, hash_sources, write_text
from recsys.settings.dataset import DatasetSettings
from recsys.settings.schema import Settings

FOLDS = 5
_READERS = {"zhihu": read_zhihu, "wechat_challenge": read_wechat_challenge}
_NOT_IN_CACHE_KEY = {"download", "url", "checksum", "terms", "stand_in", "layouts"}


def prepare(settings: Settings) -> Split:
    dataset = settings.dataset
    if dataset.generate and dataset.path:
        raise InputError(f"dataset.path does not apply to {dataset.name}. For your own data, add dataset=file.")
    files = [] if dataset.generate else locate(settings)
    graph_files = knowledge_files(dataset, files[0][1] if files else None)
    inputs = [path for _, path in files] + graph_files
    if dataset.format == "wechat_challenge":
        inputs += filter(Path.is_file, [inputs[0].with_name(FEED_INFO)])
    key = {
        "files": [(str(path), hash_file(path)) for path in inputs],
        "parts": [part for part, _ in files],
        "dataset": dataset.model_dump(exclude=_NOT_IN_CACHE_KEY),
        "split": settings.split.model_dump(),
        "code": hash_sources(Path(__file__).parent),
    }
    entry = cache_folder(settings) / "splits" / hash_json(key)
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        with suppress(OSError, ValueError, TypeError, pl.exceptions.PolarsError):  # absent or damaged: make it anew
            if (entry / "hash").read_text() == (split := Split.load(entry)).split_hash:
                return split
        if dataset.generate:
            notes = ["Synthetic data: its results say nothing about real users."]
            split = _finish(generate(dataset.generate), lambda: None, True, notes, settings, str(dataset.name))
        else:
            name = dataset.name or Path(dataset.path or "").absolute().name.partition(".")[0]
            split = _from_rows(_read(files, dataset), settings, name)
        split = _with_knowledge(split, graph_files, dataset)
        shutil.rmtree(entry, ignore_errors=True)
        with atomic(entry) as draft:
            split.save(draft)
            write_text(draft / "hash", split.split_hash)
        return split


def prepare_frames(frames: Any, settings: Settings) -> Split:
    """From one DataFrame, or from a mapping with the keys train, test and perhaps valid."""
    dataset = settings.dataset
    if not isinstance(frames, Mapping):
        rows = [("all", read_frame(frames, dataset))]
    elif {"train", "test"} <= set(frames) <= set(PARTS):
        rows = [(part, read_frame(frame, dataset, f"the {part} DataFrame")) for part, frame in frames.items()]
    else:
        raise InputError("Give a DataFrame, or a dict of DataFrames with the keys train, test and perhaps valid.")
    split = _from_rows(rows, settings, dataset.name or "dataframe")
    return _with_knowledge(split, knowledge_files(dataset, None), dataset)


def _with_knowledge(split: Split, files: list[Path], dataset: DatasetSettings) -> Split:
    if not files:
        return split
    try:
        knowledge, note = read_knowledge(files, split.item_ids, dataset)
    except InputError as error:
        if dataset.knowledge:
            raise
        knowledge, note = None, f"The knowledge graph beside the data is not used: {error}"
    return replace(split, knowledge=knowledge, notes=[*split.notes, note])


def _read(files: Files, dataset: DatasetSettings) -> list[tuple[str, Rows]]:
    read = []
    for part, path in files:
        read.append((part, _READERS.get(dataset.format, read_file)(path, dataset)))
        if dataset.format == "auto":  # a short file of lists can look like a table, so the first file decides
            dataset = dataset.model_copy(update={"format": "adjacency" if read[0][1].is_adjacency else "table"})
    return read


def _as_fold(files: list[tuple[str, Rows]], fold: int) -> list[tuple[str, Rows]]:
    """Test on one of five files or, as GroupLens's u1 to u5 do, on one fifth of a single file's rows."""
    pieces = [rows for _, rows in files]
    if len(pieces) == 1:
        cuts = [len(pieces[0].frame) * place // FOLDS for place in range(FOLDS + 1)]
        pieces = [replace(pieces[0], frame=pieces[0].frame[cuts[at] : cuts[at + 1]]) for at in range(FOLDS)]
    if len(pieces) != FOLDS:
        raise InputError("This data comes with its own split. Leave dataset.fold out.")
    return [("test" if place == fold else "train", rows) for place, rows in enumerate(pieces, start=1)]


def _from_rows(files: list[tuple[str, Rows]], settings: Settings, name: str) -> Split:
    readings: dict[str, list[Rows]] = {}
    for _, rows in files:
        readings.setdefault(rows.understood, []).append(rows)
    notes = [
        f"Read {sum(len(rows.frame) for rows in alike):,} rows from "
        f"{', '.join([alike[0].source, *(Path(rows.source).name for rows in alike[1:])])}: {understood}."
        for understood, alike in readings.items()
    ]
    if settings.dataset.fold:
        files = _as_fold(files, settings.dataset.fold)
        notes.append(f"Fold {settings.dataset.fold} of {FOLDS} is the test part.")
    has_values = "value" in files[0][1].frame.columns
    data, read_times = number(files, settings.dataset)
    del readings, rows
    files.clear()  # the text is the largest thing in memory
    return _finish(data, read_times, has_values, notes, settings, name)


def _finish(
    data: Interactions, read_times: TimeReader, has_values: bool, notes: list[str], settings: Settings, name: str
) -> Split:
    dataset, method = settings.dataset, settings.split.name
    threshold, note = choose_threshold(data.values, has_values, dataset.threshold)
    notes = [*notes, note]
    comes_split = bool(data.parts.any())
    if method == "auto":
        method = "given" if comes_split else "random"
    if method == "given" and not comes_split:
        raise InputError("split=given needs a folder with train.* and test.*. For one file, use split=random.")
    if method != "given" and comes_split:
        data = replace(data, parts=np.zeros_like(data.parts))
        notes.append("The parts that came with the data are pooled and split anew.")

    data, merged = merge_repeats(data, read_times, by_time=method in ("time", "leave_last_out"))
    notes += merged
    if method == "given" and (overlap := overlaps_earlier_part(data)).any():
        fate = "kept, as in the published protocol" if dataset.keep_overlap else "dropped"
        notes.append(f"{overlap.sum():,} held-out pairs are also in an earlier part, and are {fate}.")
        data = data if dataset.keep_overlap else data[~overlap]
    core = dataset.core if dataset.core is not None else dataset.path_core if dataset.path else 0
    filtered_users = data.user_ids.clear()
    if core > 1:
        before = data
        data, filtered_users = keep_core(data, core)
        notes.append(
            f"{core}-core filtering removed {len(filtered_users):,} users, "
            f"{len(before.item_ids) - len(data.item_ids):,} items and {len(before) - len(data):,} edges."
        )
        del before
    parts, method_in_words = assign_parts(data, method, settings.split)
    data = replace(data, parts=parts)
    train, valid, test = (data.edges(place) for place in range(len(PARTS)))
    notes += [dataset.note] if dataset.note else []
    ids, synthetic = (data.user_ids, data.item_ids), dataset.generate is not None
    return Split(name, *ids, train, valid, test, threshold, method_in_words, synthetic, notes, filtered_users)
