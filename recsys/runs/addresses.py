"""What `tracking.uri` names, and who may write there. Nothing here contacts a store."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import psutil
from platformdirs import user_cache_path

from recsys.errors import InputError
from recsys.files import hash_json, write_text
from recsys.secrets import masked
from recsys.settings.schema import Settings
from recsys.settings.tracking import AUTO, uri_from_environment

_MLFLOWS_OWN = re.compile(r"[A-Za-z][\w+.-]+:|databricks(-uc)?$")  # a single letter is a drive of Windows
_SQLITE = re.compile(r"sqlite(?:\+\w+)?:///(?!:memory:)(?P<path>[^?]+)(?P<options>.*)")
_MISTYPED_SERVER = re.compile(r"[\w.-]+:\d+/?$|https?//")
_JOB_VARIABLES = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "SGE_TASK_ID", "_CONDOR_JOB_AD")
# Any other file system may be shared between machines.
_LOCAL_DISKS = ("ext", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay", "apfs", "hfs", "ntfs")


def store_file(uri: str) -> Path | None:
    """The SQLite file that the address names, if it names one."""
    if found := _SQLITE.match(uri):
        return Path(unquote(found["path"])).absolute()
    if _MISTYPED_SERVER.match(uri):
        raise InputError(f"{uri} is not an MLflow address. Write a server as http://HOST:PORT.")
    return None if _MLFLOWS_OWN.match(uri) else Path(uri).expanduser().absolute()


def local_path(uri: str) -> Path | None:
    """The SQLite file or the folder of runs that the address names. Any other address is that of a server."""
    return Path(unquote(urlsplit(uri).path)).absolute() if uri.startswith("file:") else store_file(uri)


def store_uri(uri: str) -> str:
    """Returns the address as MLflow spells it, with any path made absolute."""
    if file := store_file(uri):  # unquoted, a % or ? would open another database
        return f"sqlite:///{quote(str(file))}{found['options'] if (found := _SQLITE.match(uri)) else ''}"
    return folder.as_uri() if (folder := local_path(uri)) else uri


def with_absolute_store(settings: Settings) -> Settings:
    """Makes the store's address absolute, and records that the user chose it."""
    if not (uri := settings.tracking.uri):
        return settings
    if not (path := local_path(uri)):
        with suppress(OSError):
            write_text(_server_receipt(uri), "")
    return settings.changed({"tracking.uri": store_uri(uri) if _MLFLOWS_OWN.match(uri) else str(path)})


def with_other_store(settings: Settings, uri: str | None) -> Settings:
    """Switches to another store. Consent to upload data does not carry over to it, but a refusal does."""
    return settings.changed({"tracking.uri": uri, "tracking.upload_data": settings.tracking.upload_data and AUTO})


def gets_data(settings: Settings) -> bool:
    return bool(settings.tracking.upload_data or local_path(settings.tracking.uri or ""))


def _server_receipt(uri: str) -> Path:
    return user_cache_path("recsys") / "servers" / hash_json(masked(uri))


def require_known_server(uri: str | None, folder: Path) -> None:
    """Refuses a server that only the run folder names, since it would be sent the user's MLflow login."""
    if uri and not local_path(uri) and uri != uri_from_environment() and not _server_receipt(uri).exists():
        raise InputError(
            f"{folder} logs to a server that you have not used from here. To contact it, add --tracking-uri '{uri}'."
        )


def is_unsafe_for_this_job(uri: str) -> bool:
    """Whether this is a cluster's job and the store an SQLite file on a shared disk, where its locks do not hold."""
    if not any(name in os.environ for name in _JOB_VARIABLES) or not (file := store_file(uri)):
        return False
    disks = {Path(disk.mountpoint): disk.fstype.lower() for disk in psutil.disk_partitions(all=True)}
    kind = next((disks[folder] for folder in file.resolve().parents if folder in disks), "")
    return not kind.startswith(_LOCAL_DISKS)
