"""From settings, or from a DataFrame, to a Split. What is read from files is cached by content and settings."""

import shutil
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock

from recsys.data.assemble import from_generated, from_rows
from recsys.data.knowledge import knowledge_files, read_knowledge
from recsys.data.locate import Files, cache_folder, folder_entries, locate
from recsys.data.node_tables import SIDES, NodeSource, find_node_source, read_features
from recsys.data.publishers import FEED_INFO, read_wechat_challenge, read_zhihu
from recsys.data.readers import read_file, read_frame
from recsys.data.rows import Rows
from recsys.data.split import PARTS, Split
from recsys.data.unused import refuse_forgotten_part, unused_note
from recsys.errors import InputError
from recsys.files import atomic, hash_file, hash_json, hash_sources, read_json, write_json
from recsys.settings.dataset import DatasetSettings
from recsys.settings.schema import Settings

_READERS = {"zhihu": read_zhihu, "wechat_challenge": read_wechat_challenge}
_NOT_IN_CACHE_KEY = {"title", "download", "url", "checksum", "terms", "stand_in", "layouts"}
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    TypeError,
    KeyError,
    zlib.error,
    zipfile.BadZipFile,
    pl.exceptions.PolarsError,
)


def prepare(settings: Settings, *, items: Any = None, users: Any = None) -> Split:
    """The split that the settings describe. `items` and `users` are DataFrames in place of those tables' files."""
    dataset = settings.dataset
    if dataset.generate and (dataset.path or any(name for _, name in dataset.parts)):
        raise InputError(f"dataset.path does not apply to {dataset.name}. For your own data, add dataset=file.")
    files = [] if dataset.generate else locate(settings)
    beside = files[0][1] if files else None
    graph_files, sources = knowledge_files(dataset, beside), _node_sources(dataset, beside, items, users)
    in_files = [source for source in sources if isinstance(source.content, Path)]
    for source in in_files:
        if any(source.content.samefile(path) for _, path in files):
            raise InputError(
                f"dataset.{source.side}s is the file of ratings: held-out values would become features. Name another."
            )
    inputs = [path for _, path in files] + graph_files + [source.content for source in in_files]
    if dataset.format == "wechat_challenge":
        inputs += filter(Path.is_file, [inputs[0].with_name(FEED_INFO)])
    used = {path.resolve() for path in inputs}
    unused = [entry for entry in folder_entries(dataset) if entry.resolve() not in used]
    states = {path: _state(path) for path in inputs}
    key = {
        "files": [(str(path), states[path][0]) for path in inputs],
        "parts": [part for part, _ in files],
        "unused": [path.name for path in unused],
        "dataset": dataset.model_dump(exclude=_NOT_IN_CACHE_KEY),
        "split": settings.split.model_dump(),
        "code": hash_sources(Path(__file__).parent),
    }
    entry = cache_folder(settings) / "splits" / hash_json(key)
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if (split := _cached(entry)) is None:
            if dataset.generate:
                split = from_generated(settings)
            else:
                where = Path(dataset.path) if dataset.path else files[0][1].parent
                name = dataset.name or where.absolute().name.partition(".")[0]
                split = from_rows(_read(files, unused, dataset), settings, name)
            split = _with_features(_with_knowledge(split, graph_files, dataset), in_files, dataset)
            split = replace(split, notes=split.notes + unused_note(unused, files))
            for path in inputs:
                if _state(path) != states[path]:
                    raise InputError(f"{path} changed while it was being read. Try again once it is complete.")
            shutil.rmtree(entry, ignore_errors=True)
            with atomic(entry) as draft:
                split.save(draft)
                write_json(draft / "hashes.json", split.hashes)
    return _with_features(split, [source for source in sources if not isinstance(source.content, Path)], dataset)


def prepare_frames(frames: Any, settings: Settings, *, items: Any = None, users: Any = None) -> Split:
    """From one DataFrame, or from a mapping with the keys train, test and perhaps valid.

    `items` and `users` are DataFrames in place of the files that `dataset.items` and `dataset.users` would name.
    """
    dataset = settings.dataset
    if not isinstance(frames, Mapping):
        rows = [("all", read_frame(frames, dataset))]
    elif {"train", "test"} <= set(frames) <= set(PARTS):
        rows = [(part, read_frame(frame, dataset, f"the {part} DataFrame")) for part, frame in frames.items()]
    else:
        raise InputError("Give a DataFrame, or a dict of DataFrames with the keys train, test and perhaps valid.")
    split = from_rows(rows, settings, dataset.name or "dataframe")
    split = _with_knowledge(split, knowledge_files(dataset, None), dataset)
    return _with_features(split, _node_sources(dataset, None, items, users), dataset)


def _state(path: Path) -> tuple[str, int, int]:
    """The content's hash, and the times of the last change, which also show an edit that was undone."""
    try:
        status = path.stat()
        return hash_file(path), status.st_mtime_ns, status.st_ctime_ns
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _cached(entry: Path) -> Split | None:
    with suppress(*_DAMAGE):  # absent or damaged: it is made anew
        if read_json(entry / "hashes.json") == (split := Split.load(entry)).hashes:
            return split
    return None


def _read(files: Files, unused: list[Path], dataset: DatasetSettings) -> list[tuple[str, Rows]]:
    read = []
    for part, path in files:
        read.append((part, _READERS.get(dataset.format, read_file)(path, dataset)))
        if dataset.format == "auto":  # a short file of lists can look like a table, so the first file decides
            dataset = dataset.model_copy(update={"format": read[0][1].format})
    refuse_forgotten_part(unused, dict(read), dataset)
    return read


def _node_sources(dataset: DatasetSettings, beside: Path | None, items: Any, users: Any) -> list[NodeSource]:
    sources = [
        find_node_source(side, dataset, beside)
        if frame is None
        else NodeSource(side, frame, getattr(dataset, f"{side}_table"))
        for side, frame in zip(SIDES, (items, users), strict=True)
    ]
    return [source for source in sources if source is not None]


def _with_features(split: Split, sources: list[NodeSource], dataset: DatasetSettings) -> Split:
    for source in sources:
        try:
            features, note = read_features(source, getattr(split, f"{source.side}_ids"), dataset.decimal)
        except InputError as error:
            if source.is_asked_for:
                raise
            features, note = None, f"The table of {source.side}s beside the data is not used: {error}"
        found: dict[str, Any] = {f"{source.side}s": features}
        split = replace(split, notes=[*split.notes, note], **found)
    return split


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
