"""Downloads that are verified before they get their name, so that a broken one leaves nothing behind."""

import gzip
import hashlib
import http.client
import shutil
import urllib.request
import zipfile
import zlib
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO

import polars as pl
from filelock import FileLock
from rich.console import Console
from rich.markup import escape
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from recsys.data.readers import read_file
from recsys.errors import InputError
from recsys.files import atomic
from recsys.settings.dataset import DatasetSettings, Subset

TIMEOUT_SECONDS = 8
_FAILURES = (OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile, http.client.HTTPException)


def download(targets: list[Path], settings: DatasetSettings, remedy: str) -> None:
    """Fetch the missing ones of a dataset's files: all of them, or none."""
    assert settings.url is not None
    checksums = settings.checksum if isinstance(settings.checksum, list) else [settings.checksum] * len(targets)
    if len(checksums) != len(targets):
        raise InputError(f"dataset.checksum needs one entry for each of the {len(targets)} files.")
    console = Console(stderr=True, soft_wrap=True)
    targets[0].parent.mkdir(parents=True, exist_ok=True)
    url = settings.url
    try:
        with FileLock(targets[0].parent / ".download.lock"), ExitStack() as drafts:
            files = []
            for target, checksum in zip(targets, checksums, strict=True):
                if target.is_file():  # perhaps from a parallel job, while this one waited
                    files.append(target)
                    continue
                url = settings.url.replace("{file}", target.name)
                terms = settings.terms if settings.terms and not files else ""
                console.print(f"Downloading {url}\n{terms}".strip(), markup=False, highlight=False)
                files.append(drafts.enter_context(atomic(target)))
                _fetch(url, files[-1], target.name, checksum, settings, console)
            if settings.rows and (rows := sum(len(read_file(file, settings).frame) for file in files)) != settings.rows:
                raise ValueError(f"it has {rows:,} rows where {settings.rows:,} are published")
    except (*_FAILURES, pl.exceptions.PolarsError) as error:
        reason = str(getattr(error, "reason", None) or error).partition("\n")[0]
        raise InputError(
            f"{settings.name} could not be downloaded from {url}: {reason}. Nothing was kept. "
            f"dataset.url=ADDRESS names another source. {remedy}"
        ) from None


def _fetch(url: str, draft: Path, name: str, checksum: str | None, settings: DatasetSettings, console: Console) -> None:
    columns = (*Progress.get_default_columns()[:2], DownloadColumn(), TransferSpeedColumn())
    subset = settings.subset_counts
    with (
        urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response,
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress,
        draft.open("wb") as file,
    ):
        announced = int(response.headers.get("Content-Length", 0))
        task = progress.add_task(escape(name), total=None if subset else announced or None)
        source: IO[bytes] = gzip.open(response) if subset else response  # type: ignore[assignment]  # noqa: SIM115
        # A subset is a prefix of the stream: stop there, and the rest is never sent.
        lines = islice(source, subset.rows) if subset else None
        while chunk := b"".join(islice(lines, 1 << 14)) if lines else source.read(1 << 18):
            progress.advance(task, file.write(chunk))
    if subset:
        _verify_counts(draft, subset)
    elif draft.stat().st_size < announced:
        raise ValueError(f"the connection broke after {draft.stat().st_size:,} of {announced:,} bytes")
    if checksum:
        _verify_checksum(draft, checksum)
    if zipfile.is_zipfile(draft):
        _replace_by_member(draft, name)


def _verify_counts(path: Path, subset: Subset) -> None:
    table = pl.scan_csv(path, has_header=False, glob=False)
    counts = table.select(rows=pl.len(), users=pl.nth(0).n_unique(), likes=(pl.nth(3) != 0).sum())
    if (found := counts.collect(engine="streaming").row(0, named=True)) != subset.model_dump():
        raise ValueError(f"its counts are {found} where {subset.model_dump()} are published")


def _verify_checksum(path: Path, checksum: str) -> None:
    algorithm, _, expected = checksum.partition(":")
    digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size) if algorithm == "git" else hashlib.new(algorithm)
    with path.open("rb") as stream:
        found = hashlib.file_digest(stream, lambda: digest).hexdigest()
    if found != expected.lower():
        raise ValueError(f"its checksum is {algorithm}:{found} where dataset.checksum is {checksum}")


def _replace_by_member(archive: Path, name: str) -> None:
    with atomic(archive) as draft, zipfile.ZipFile(archive) as zipped, draft.open("wb") as file:
        members = [member for member in zipped.namelist() if Path(member).name == name]
        if not members:
            raise ValueError(f"the archive does not hold {name}")
        shutil.copyfileobj(zipped.open(members[0]), file)
