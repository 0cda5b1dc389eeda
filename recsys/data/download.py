"""Downloads that are verified before they get their name, so that a broken one leaves nothing behind."""

import gzip
import hashlib
import io
import shutil
import zipfile
import zlib
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl
from filelock import FileLock
from rich.console import Console
from rich.markup import escape
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from recsys.data.publishers import require_room_for
from recsys.data.readers import read_file
from recsys.data.remote import NETWORK_FAILURES, Remote, reason_of
from recsys.errors import InputError
from recsys.files import PARTIAL, atomic
from recsys.settings.dataset import DatasetSettings, Subset

_FAILURES = (*NETWORK_FAILURES, EOFError, ValueError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError)


def download(targets: list[Path], settings: DatasetSettings, remedy: str) -> None:
    """Fetch the missing ones of a dataset's files from the first address that serves them: all of them, or none."""
    checksums = settings.checksum if isinstance(settings.checksum, list) else [settings.checksum] * len(targets)
    if len(checksums) != len(targets):
        raise InputError(f"dataset.checksum needs one entry for each of the {len(targets)} files.")
    if settings.subset_counts:
        require_room_for(settings.subset_counts, str(settings.name))
    console = Console(stderr=True, soft_wrap=True, markup=False, highlight=False)
    if settings.terms:
        console.print(settings.terms)
    folder, failures = targets[0].parent, []
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".download.lock"):
        for url in settings.urls:
            try:
                return _download_from(url, dict(zip(targets, checksums, strict=True)), settings, console)
            except _FAILURES as error:
                failures.append(f"{url}: {reason_of(error)}")
    raise InputError(
        f"{settings.name} could not be downloaded from {'; nor from '.join(failures)}. Nothing was kept. "
        f"dataset.url=ADDRESS names another source. {remedy}"
    )


def _download_from(url: str, targets: dict[Path, str | None], settings: DatasetSettings, console: Console) -> None:
    folder = next(iter(targets)).parent
    extras = [folder / known.file for table in (settings.item_table, settings.user_table) for known in table.known]
    with TemporaryDirectory(prefix=PARTIAL, dir=folder) as scratch, ExitStack() as drafts:
        files = []
        for target, checksum in targets.items():
            if target.is_file():  # perhaps from a parallel job, while this one waited
                files.append(target)
                continue
            fetched = Path(scratch, target.name if "{file}" in url else "whole")
            if not fetched.exists():  # one archive may hold every file
                _fetch(url, target.name, fetched, settings.subset_counts, console)
            if checksum:
                _verify_checksum(fetched, checksum)
            files.append(drafts.enter_context(atomic(target)))
            if not zipfile.is_zipfile(fetched) or target.suffix in (".zip", ".xlsx"):
                fetched.rename(files[-1])
                continue
            with zipfile.ZipFile(fetched) as archive:
                members = {Path(member).name: member for member in reversed(archive.namelist())}
                if target.name not in members:
                    raise ValueError(f"the archive does not hold {target.name}")
                wanted = {target.name: files[-1]}
                wanted |= {
                    one.name: drafts.enter_context(atomic(one))
                    for one in extras
                    if one.name in members and not one.exists()
                }
                for name, draft in wanted.items():
                    with draft.open("wb") as file:
                        shutil.copyfileobj(archive.open(members[name]), file)
        if settings.rows and (rows := sum(len(read_file(file, settings).frame) for file in files)) != settings.rows:
            raise ValueError(f"it has {rows:,} rows where {settings.rows:,} are published")


def _fetch(url: str, name: str, draft: Path, subset: Subset | None, console: Console) -> None:
    console.print(f"Downloading {url.replace('{file}', name)}")
    columns = (*Progress.get_default_columns()[:2], DownloadColumn(), TransferSpeedColumn())
    with (
        closing(Remote(url, name, console.print)) as remote,
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress,
        draft.open("wb") as file,
    ):
        task = progress.add_task(escape(name), total=None)
        source: IO[bytes] = gzip.open(remote) if subset else io.BufferedReader(remote)  # type: ignore[assignment]  # noqa: SIM115
        # A subset is a prefix of the stream: stop there, and the rest is never sent.
        lines = islice(source, subset.rows) if subset else None
        while chunk := b"".join(islice(lines, 1 << 14)) if lines else source.read(1 << 18):
            progress.update(task, advance=file.write(chunk), total=None if subset else remote.size)
    if subset:
        _verify_counts(draft, subset)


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
