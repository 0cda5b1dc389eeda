"""The run folder: everything needed to resume, repeat, report on and recommend from a run. docs/runs.md lists it."""

import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

import polars as pl
import yaml
from filelock import FileLock, Timeout

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.files import PARTIAL, atomic, hash_bytes, hash_file, is_occupied, read_json, write_json, write_text
from recsys.memory import require_memory
from recsys.runs.environment import describe
from recsys.runs.identity import copy_modules
from recsys.runs.migrations import FORMAT, migrate_manifest, migrate_metrics, migrate_settings, with_warm_column
from recsys.secrets import concealed
from recsys.settings.schema import Settings, check

if TYPE_CHECKING:
    from torch import Tensor, nn

MANIFEST = "manifest.json"
INDEX = "sweep.json"  # of a sweep's folder
CODE = "code"  # the copy of the outside code that the run imported
TRUST_CODE = "RECSYS_TRUST_CODE"  # set by --trust-code, for this process and its workers
OUTPUTS = Path("outputs")
RUNNING, FINISHED, FAILED, KILLED = "running", "finished", "failed", "killed"


class Outcome(Protocol):
    """What a finished folder is made of. The lists of another system have no model."""

    @property
    def model(self) -> "nn.Module | None": ...
    @property
    def metrics(self) -> dict[str, Any]: ...
    @property
    def per_user(self) -> pl.DataFrame: ...
    @property
    def history(self) -> list[dict[str, float]]: ...


def slug(text: str) -> str:
    return "".join(letter if letter.isalnum() or letter in "-_.=" else "_" for letter in text)[:60]


def read_index(path: Path) -> dict[str, Any]:
    """Returns the index of the sweep in this folder, or an empty dict."""
    try:
        return read_json(path / INDEX) if (path / INDEX).exists() else {}
    except ValueError:
        raise InputError(f"{path / INDEX} is damaged. Restore it from a copy of the sweep.") from None


def new_run_path(settings: Settings, split: Split) -> Path:
    if settings.run_dir:
        return Path(settings.run_dir).expanduser()
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}"
    return OUTPUTS / f"{stamp}-{slug(settings.model.name)}-{slug(split.name)}-{uuid.uuid4().hex[:4]}"


def require_vacant(path: Path) -> None:
    if (path / MANIFEST).is_file():
        raise InputError(f"{path} holds a run already, which is never overwritten. Choose a new folder, or resume it.")
    if is_occupied(path):
        raise InputError(f"{path} is not an empty folder. Choose a new one.")


def hash_weights(weights: Mapping[str, "Tensor"]) -> str:
    return hash_bytes(weights[name].cpu().contiguous().numpy() for name in sorted(weights))


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def create(cls, path: Path, settings: Settings, split: Split, outcome: Outcome | None = None, **facts: Any) -> Self:
        """Creates the folder atomically."""
        require_vacant(path)
        manifest: dict[str, Any] = {
            "format": FORMAT,
            "id": uuid.uuid4().hex,
            "status": RUNNING,
            "created": datetime.now(UTC).isoformat(),
            "dataset": {
                "name": split.name,
                "synthetic": split.synthetic,
                "users": split.n_users,
                "items": split.n_items,
                "edges": split.n_edges,
                "dislike_share": split.dislike_share,
                "split": split.method,
            },
            "hashes": {**split.hashes, "protocol": settings.protocol_hash()},
            **(describe(settings) if outcome and "hardware" not in facts else {}),  # or the worker says where it ran
            **facts,
        }
        with atomic(path.resolve()) as draft:
            split.save(draft / "data")
            write_text(draft / "config.yaml", yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False))
            write_json(draft / MANIFEST, manifest)
            if outcome is not None:
                copy_modules(manifest["modules"], draft / CODE)
                cls(draft).finish(outcome)
        return cls(path)

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        if not (self.path / MANIFEST).is_file():
            raise InputError(f"{self.path} is not a run folder: it has no {MANIFEST}. Give the folder of one run.")
        try:
            yield self.path / name
        except (InputError, MemoryError):
            raise
        except Exception:  # each reader has failures of its own for a damaged file
            raise InputError(f"{self.path / name} is missing or damaged. Restore it from a copy of the run.") from None

    def manifest(self) -> dict[str, Any]:
        with self._reading(MANIFEST) as file:
            manifest = read_json(file)
            if manifest["format"] > FORMAT:
                raise InputError(f"{self.path} was written by a newer recsys (format {manifest['format']}). Upgrade.")
        return migrate_manifest(manifest)

    def status(self) -> str | None:
        return self.manifest()["status"] if (self.path / MANIFEST).is_file() else None

    def note(self, **facts: Any) -> None:
        copy_modules(facts.get("modules", {}), self.path / CODE)
        write_json(self.path / MANIFEST, concealed(self.manifest() | facts))

    def require_finished(self) -> None:
        if (status := self.manifest()["status"]) != FINISHED:
            raise InputError(f"{self.path} is not finished: its status is {status}. Finish it with `recsys resume`.")

    def settings(self, trust_code: bool = False) -> Settings:
        """Returns the run's settings. Their `config_dirs` lead to its copy of outside code only if it is trusted."""
        with self._reading("config.yaml") as file:
            content = yaml.load(file.read_bytes(), yaml.CSafeLoader)
            settings = check(migrate_settings(content, self.manifest()["format"], self.path))
        own = self.path.resolve()
        if trust_code or os.environ.get(TRUST_CODE) == "1":
            folders = [str(own / CODE)] * (own / CODE).is_dir() + settings.config_dirs
        else:  # we store only resolved paths, and any other could lead to code that came with the folder
            paths = map(Path, settings.config_dirs)
            folders = [str(path) for path in paths if path == path.resolve() and not path.is_relative_to(own)]
        return settings.model_copy(update={"config_dirs": folders})

    def settings_to_continue(self) -> Settings:
        """Returns the settings for `resume`. They keep the run's threads, which decide the order of sums."""
        manifest = self.manifest()
        threads = {"trainer.threads": manifest["threads"]} if "threads" in manifest else {}
        return self.settings().changed(threads | manifest.get("machine", {}))

    def split(self, verify: bool = True) -> Split:
        with self._reading("data") as folder:
            split = Split.load(folder)
            if verify and not split.hashes.items() <= self.manifest()["hashes"].items():
                raise ValueError
        return split

    def metrics(self) -> dict[str, Any]:
        with self._reading("metrics.json") as file:
            return migrate_metrics(read_json(file), self.per_user, self.settings)

    def _table(self, name: str) -> pl.DataFrame:
        with self._reading(name) as file:
            expected = self.manifest().get("checksums", {}).get(name)  # Parquet reads some damage as other numbers
            if expected and hash_file(file) != expected:
                raise ValueError
            return pl.read_parquet(file, glob=False)

    def history(self) -> pl.DataFrame:
        return self._table("history.parquet")

    def per_user(self) -> pl.DataFrame:
        table = self._table("per_user.parquet")
        return table if "warm" in table.columns else with_warm_column(table, self.split(), self.settings().refit)

    def weights(self) -> dict[str, "Tensor"]:
        import torch

        with self._reading("weights.pt") as file:
            require_memory(file.stat().st_size, f"Loading {file}", "Use a machine with more.")
            weights = torch.load(file, "cpu", weights_only=True)
            if hash_weights(weights) != self.manifest()["hashes"]["weights"]:
                raise ValueError
        return weights

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.pt"

    def checkpoint_is_damaged(self) -> bool:
        """A checkpoint is a zip archive with a checksum for each tensor, which torch writes and does not verify."""
        if not self.checkpoint.exists():
            return False
        try:
            with zipfile.ZipFile(self.checkpoint) as archive:
                return archive.testzip() is not None or not archive.namelist()
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, RuntimeError):
            return True

    def finish(self, outcome: Outcome) -> None:
        import torch

        hashes = self.manifest()["hashes"]
        if outcome.model is not None:
            weights = {name: tensor.cpu() for name, tensor in outcome.model.state_dict().items()}
            with atomic(self.path / "weights.pt") as draft, draft.open("wb") as file:
                torch.save(weights, file)
            hashes["weights"] = hash_weights(weights)
        history = pl.DataFrame(outcome.history, infer_schema_length=None)
        checksums = {}
        for name, table in (("per_user.parquet", outcome.per_user), ("history.parquet", history)):
            with atomic(self.path / name) as draft:
                table.write_parquet(draft)
                checksums[name] = hash_file(draft)
        write_json(self.path / "metrics.json", outcome.metrics)
        self.note(status=FINISHED, error=None, hashes=hashes, checksums=checksums)
        self.checkpoint.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Locks the run for this process. The system releases the lock if the process is killed."""
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"{self.path} is in use by another process. Wait for it, or stop it first.") from None
        with lock:
            for leftover in self.path.glob(f"{PARTIAL}*"):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
            yield

    def is_in_use(self) -> bool:
        with suppress(InputError), self.locked():
            return False
        return True


def find_runs(folder: Path) -> list[RunFolder]:
    found = (file.parent for file in sorted(folder.rglob(MANIFEST)))
    return [RunFolder(path) for path in found if not path.name.startswith(PARTIAL)]
