"""Files that the user names for output. One that exists is replaced only if it is still what a command wrote there."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from recsys.errors import InputError
from recsys.files import hash_file, hash_json, write_text
from recsys.runs.folder import MANIFEST


def _receipt(path: Path) -> Path:
    return user_cache_path("recsys") / "written" / hash_json(str(path.resolve()))


def require_writable(paths: Sequence[Path], overwrite: bool) -> None:
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Two outputs name the same file. Give each its own.")
    for path in filter(Path.exists, paths):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file.")
        if _receipt(path).is_file() and _receipt(path).read_text() == hash_file(path):
            continue
        if path.suffix == ".parquet" and any((folder / MANIFEST).is_file() for folder in path.resolve().parents[:2]):
            raise InputError(f"{path} lies in a run folder, which is never overwritten. Choose another file.")
        if not overwrite:
            raise InputError(
                f"{path} exists, and recsys did not write it or it was edited. Choose another file, or add --overwrite."
            )


def record_written(path: Path) -> None:
    with suppress(OSError):  # Without a receipt, the next command merely refuses to replace the file.
        write_text(_receipt(path), hash_file(path))
