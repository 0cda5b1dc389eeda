"""Finding a dataset's files: at the user's path, under `data_dir`, or by download."""

import os
import re
import shlex
from collections.abc import Container
from pathlib import Path

from platformdirs import user_cache_path

from recsys.data.account import listed
from recsys.data.columns import ABSENT
from recsys.data.split import PARTS
from recsys.errors import InputError
from recsys.settings.dataset import DatasetSettings
from recsys.settings.schema import Settings

Files = list[tuple[str, Path]]  # each with its part, or "all"

_PART_WORDS = {
    "train": "train|training",
    "valid": "valid|validation|validate|vali|val|dev|tune|tuning|eval",
    "test": "test|testing",
}
_PART_NAME = re.compile(
    rf"(?P<before>.*?)(?<![a-z])(?:{'|'.join(f'(?P<{part}>{words})' for part, words in _PART_WORDS.items())})"
    r"(?P<after>(?:set|data|[^a-z.])[^.]*)?(\..*)?"
)


def cache_folder(settings: Settings) -> Path:
    return Path(settings.cache_dir).expanduser() if settings.cache_dir else user_cache_path("recsys")


def locate(settings: Settings) -> Files:
    dataset = settings.dataset
    if dataset.path or any(name for _, name in dataset.parts):
        return _at_path(dataset)
    if not dataset.layouts:
        raise InputError("Say where your data is: dataset.path=FILE, or a folder with train.*, [valid.*,] test.*.")
    data_dir, spare = Path(settings.data_dir).expanduser(), cache_folder(settings) / "downloads"
    layouts = [
        [(str(part), name) for part, names in layout.items() for name in ([names] if isinstance(names, str) else names)]
        for layout in dataset.layouts
    ]
    if dataset.fold:  # If folds were published, only those may be used.
        layouts = [layout for layout in layouts if len(layout) > 1] or layouts
    for layout in layouts:
        for root in (data_dir, spare):
            if all((root / name).is_file() for _, name in layout):
                return [(part, root / name) for part, name in layout]

    places = ", or at ".join(" and ".join(str(data_dir / name) for _, name in layout) for layout in layouts)
    remedy = (
        f"Put the data at {places}; data_dir=FOLDER says where to look. "
        f"To try the pipeline on synthetic data, use dataset={dataset.stand_in}."
    )
    if not dataset.urls or len(layouts) < len(dataset.layouts):
        raise InputError(f"{dataset.name} was not found, and cannot be downloaded. {dataset.note or ''} {remedy}")
    if not dataset.download:
        raise InputError(
            f"{dataset.name} was not found, and dataset.download=false. It is at {dataset.urls[0]}. {remedy}"
        )
    from recsys.data.download import download  # its libraries are slow to import

    nearest = next(folder for folder in (data_dir.absolute(), *data_dir.absolute().parents) if folder.exists())
    is_writable = os.access(nearest, os.W_OK) and nearest.stat().st_mode & 0o222
    files = [(part, (data_dir if is_writable else spare) / name) for part, name in layouts[0]]
    download([path for _, path in files], dataset, remedy)
    return files


def folder_entries(dataset: DatasetSettings) -> list[Path]:
    """The files in `dataset.path`, if that is a folder."""
    if not dataset.path or not (folder := Path(dataset.path).expanduser()).is_dir():
        return []
    return sorted(entry for entry in folder.iterdir() if entry.is_file() and not entry.name.startswith("."))


def _at_path(dataset: DatasetSettings) -> Files:
    path, entries = Path(dataset.path or "").expanduser(), folder_entries(dataset)
    named = {part: name for part, name in dataset.parts if name}
    if path.is_file():
        if named:
            raise InputError("With dataset.parts, dataset.path is their folder. Name one, or leave it out.")
        return [("all", path)]
    if not path.is_dir():
        raise InputError(f"dataset.path={path} does not exist. Give a file, or a folder with train.* and test.*.")
    found = _parts_by_name(entries, path, named)
    for part, name in named.items():
        places = [] if name == ABSENT else [path / Path(name).expanduser(), Path(name).expanduser()]
        found[part] = [place for place in places if place.is_file()][:1]
        if places and not found[part]:
            raise InputError(f"dataset.parts.{part}={name} does not exist. Give a file.")
    for part, alike in found.items():
        if len(alike) > 1:
            options = " or ".join(f"dataset.parts.{part}={entry.name}" for entry in alike)
            raise InputError(f"{path} has several {part} files. Choose one: {options}.")
    files = [(part, entry) for part in PARTS for entry in found.get(part, [])]
    if len({entry.resolve() for _, entry in files}) < len(files):
        raise InputError("One file was given for two parts. Check dataset.parts.")
    if {"train", "test"} <= {part for part, _ in files}:
        return files
    known = {Path(str(layout.get("all"))).name for layout in dataset.layouts}
    whole = [entry for entry in entries if entry.suffix == ".inter" or entry.name in known]
    if len(whole) == 1 and not files:
        return [("all", whole[0])]
    listing = f"{path} holds {listed([entry.name for entry in entries]) or 'no files'}. " if dataset.path else ""
    raise InputError(
        f"{listing}A given split needs train.* and test.*. Name them with dataset.parts.train=FILE "
        "dataset.parts.test=FILE, and perhaps dataset.parts.valid=FILE. Or point dataset.path at one file."
    )


def may_be_valid(path: Path, why: str) -> InputError:
    return InputError(
        f"{path} {why}. If it is the validation part, set dataset.parts.valid={shlex.quote(path.name)}. "
        f"To take that part from train, set dataset.parts.valid={ABSENT}."
    )


def _parts_by_name(entries: list[Path], folder: Path, named: Container[str]) -> dict[str, list[Path]]:
    """The files of one split differ only in the word for their part, as shop_train.txt and shop_test.txt do."""
    splits: dict[tuple[str, str], dict[str, list[Path]]] = {}
    for entry in entries:
        if match := _PART_NAME.fullmatch(entry.name.lower()):
            before = "" if match["before"].endswith(".") else match["before"]
            part = next(part for part in PARTS if match[part])
            splits.setdefault((before, match["after"] or ""), {}).setdefault(part, []).append(entry)
    whole = [parts for parts in splits.values() if {"train", "test"} <= set(parts)]
    odd = {
        part: [one for parts in splits.values() if parts not in whole for one in parts.get(part, [])] for part in PARTS
    }
    if (plainest := splits.get(("", ""), {})) in whole:
        whole = [plainest]
    if len(whole) > 1:
        if "train" in named and "test" in named:
            return {}
        options = " or ".join(
            " ".join(f"dataset.parts.{part}={parts[part][0].name}" for part in PARTS if part in parts)
            for parts in whole[:5]
        )
        raise InputError(f"{folder} holds several splits. Choose one: {options}.")
    if not whole:
        return odd
    unlike = [entry for entry in odd["valid"] if entry.suffix == whole[0]["train"][0].suffix]
    if unlike and "valid" not in whole[0] and "valid" not in named:
        raise may_be_valid(unlike[0], "is named unlike the other parts")
    return whole[0]
