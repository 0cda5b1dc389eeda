"""Finding a dataset's files: at the user's path, under `data_dir`, or by download."""

import os
import re
from pathlib import Path

from platformdirs import user_cache_path

from recsys.data.download import download
from recsys.data.split import PARTS
from recsys.errors import InputError
from recsys.settings.schema import Settings

Files = list[tuple[str, Path]]  # each with its part, or "all"

_PART_WORDS = {"train": "train|training", "valid": "valid|validation|val|dev", "test": "test|testing"}


def cache_folder(settings: Settings) -> Path:
    return Path(settings.cache_dir).expanduser() if settings.cache_dir else user_cache_path("recsys")


def locate(settings: Settings) -> Files:
    dataset = settings.dataset
    if dataset.path:
        return _at_path(Path(dataset.path).expanduser(), settings)
    if not dataset.layouts:
        raise InputError("Say where your data is: dataset.path=FILE, or a folder with train.*, [valid.*,] test.*.")
    data_dir, spare = Path(settings.data_dir).expanduser(), cache_folder(settings) / "downloads"
    layouts = [
        [(str(part), name) for part, names in layout.items() for name in ([names] if isinstance(names, str) else names)]
        for layout in dataset.layouts
    ]
    if dataset.fold:  # published folds, where there are any, and never others in their place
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
    if not dataset.url or len(layouts) < len(dataset.layouts):
        raise InputError(f"{dataset.name} was not found, and cannot be downloaded. {dataset.note or ''} {remedy}")
    if not dataset.download:
        raise InputError(f"{dataset.name} was not found, and dataset.download=false. It is at {dataset.url}. {remedy}")
    nearest = next(folder for folder in (data_dir.absolute(), *data_dir.absolute().parents) if folder.exists())
    is_writable = os.access(nearest, os.W_OK) and nearest.stat().st_mode & 0o222
    files = [(part, (data_dir if is_writable else spare) / name) for part, name in layouts[0]]
    download([path for _, path in files], dataset, remedy)
    return files


def _at_path(path: Path, settings: Settings) -> Files:
    if path.is_file():
        return [("all", path)]
    if not path.is_dir():
        raise InputError(f"dataset.path={path} does not exist. Give a file, or a folder with train.* and test.*.")
    entries = sorted(entry for entry in path.iterdir() if entry.is_file() and not entry.name.startswith("."))
    files = []
    for part in PARTS:
        found = [entry for entry in entries if re.match(rf"(.+\.)?({_PART_WORDS[part]})(\.|$)", entry.name.lower())]
        if len(found) > 1:
            raise InputError(f"{path} has several {part} files: {', '.join(f.name for f in found)}. Keep one.")
        files += [(part, entry) for entry in found]
    if {"train", "test"} <= {part for part, _ in files}:
        return files
    known = {Path(str(layout.get("all"))).name for layout in settings.dataset.layouts}
    whole = [entry for entry in entries if entry.suffix == ".inter" or entry.name in known]
    if len(whole) == 1 and not files:
        return [("all", whole[0])]
    listing = ", ".join(entry.name for entry in entries[:8]) or "no files"
    raise InputError(f"{path} needs train.* and test.*, and holds {listing}. Or point dataset.path at one file.")
