"""Atomic writes and content hashes."""

import errno
import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recsys.errors import InputError

HASH_LENGTH = 16
PARTIAL = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a name at which to make a file or a folder. It becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield draft
        if draft.is_file():
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
        draft.replace(path)
    except Exception as error:
        if not isinstance(error, InputError) and (reason := _lack_of_space(error)):
            target = Path(*(re.sub(rf"^{PARTIAL}\w{{8}}-", "", part) for part in path.parts))
            raise InputError(f"{target} could not be written: {reason}. Free some space, or write elsewhere.") from None
        raise
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def _lack_of_space(error: BaseException | None) -> str | None:
    """Detects a full disk, which torch and Polars wrap in errors of their own."""
    if error is None:
        return None
    reasons = map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
    return next((reason for reason in reasons if reason in str(error)), None) or _lack_of_space(error.__context__)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def is_occupied(path: Path) -> bool:
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def hash_bytes(pieces: Iterable[Any]) -> str:
    """Hash a series of buffers, such as bytes and contiguous arrays."""
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(hashlib.sha256(piece).digest())
    return digest.hexdigest()[:HASH_LENGTH]


def hash_json(content: Any) -> str:
    return hash_bytes([json.dumps(content, sort_keys=True).encode()])


def hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:HASH_LENGTH]


def hash_sources(folder: Path) -> str:
    return hash_bytes(path.read_bytes() for path in sorted(folder.rglob("*.py")))
