"""The code and the files that a result depends on, and whether they are still what a run recorded."""

import ast
import importlib.util
import os
import shutil
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

from recsys.files import atomic, hash_bytes, hash_file
from recsys.settings.evaluation import OwnMetric
from recsys.settings.places import PACKAGE, make_importable
from recsys.settings.schema import Component, Settings, flatten

Modules = dict[str, dict[str, str]]  # by name, each with its path and hash

# Code that cannot change a result. What the readers make of a file is covered by the hashes of the data.
_NOT_HASHED = ("cli/", "reporting/", "runs/", "data/", "testing.py", "evaluation/analysis", "evaluation/significance")
_HASHED_AFTER_ALL = "data/split.py"  # the evaluator uses it
# Recorded by their versions. The last is a file that torch generates in a temporary folder.
_KNOWN_PACKAGES = {"recsys", "torch", "pytorch_lightning", "numpy", "scipy", "polars", "_remote_module_non_scriptable"}
_FOLDER_KEYS = ("dir", "folder", "path")

_as_imported: dict[str, tuple[Any, dict[str, str]]] = {}  # each module's spec, and its entry when it was first seen


@cache
def package_hash() -> str:
    names = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))
    counted = [name for name in names if not name.startswith(_NOT_HASHED) or name == _HASHED_AFTER_ALL]
    return hash_bytes((PACKAGE / name).read_bytes() for name in counted)


def _outside_components(settings: Settings) -> list[Component | OwnMetric]:
    callbacks = [
        Component.model_validate(x | {"name": name}) for name, x in settings.callbacks.items() if x and "_target_" in x
    ]
    components: list[Component | OwnMetric] = [settings.model, settings.sampler, settings.loss, *callbacks]
    components += settings.eval.own_metrics.values()
    return [one for one in components if _package_of(one.target) not in _KNOWN_PACKAGES]


def imported_modules(settings: Settings) -> Modules:
    """The outside code that this process has imported, if the run's model, sampler, loss or a metric is the user's own.

    That is every module that is not installed, and the installed packages that those or the settings name. A module
    keeps the hash that it had when it was first seen, since that is the code which runs, whatever is edited later.
    """
    if not (targets := [_module_of(component.target) for component in _outside_components(settings)]):
        return {}
    make_importable(settings.config_dirs)
    for target in targets:
        with suppress(ImportError, ValueError):  # building the class explains it
            importlib.import_module(target)
    loaded = {
        name: (module, file)
        for name, module in list(sys.modules.items())
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        and _package_of(name) not in _KNOWN_PACKAGES | sys.stdlib_module_names
        and (name in targets or name not in ("__main__", "__mp_main__"))
    }
    packages = set(map(_package_of, targets))
    own = [file for name, (_, file) in loaded.items() if _package_of(name) in packages or not _is_installed(file)]
    packages.update(*map(_packages_imported_by, own))
    return {
        name: _entry(name, module, file)
        for name, (module, file) in sorted(loaded.items())
        if (_package_of(name) in packages or not _is_installed(file)) and Path(file).is_file()
    }


def _module_of(target: str) -> str:
    return target.partition(":")[0] if ":" in target else target.rpartition(".")[0]


def _package_of(module: str) -> str:
    return module.partition(".")[0]


def _is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file or file.startswith(sysconfig.get_path("stdlib"))


@cache
def _packages_imported_by(file: str) -> set[str]:
    names: list[str] = []
    with suppress(OSError, SyntaxError, ValueError):  # such as a compiled module
        for node in ast.walk(ast.parse(Path(file).read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return set(map(_package_of, names))


def _entry(name: str, module: ModuleType, file: str) -> dict[str, str]:
    if name not in _as_imported or _as_imported[name][0] is not module.__spec__:  # a reload makes a new spec
        _as_imported[name] = module.__spec__, {"path": str(Path(file).absolute()), "hash": hash_file(Path(file))}
    return _as_imported[name][1]


def _file_of(module: str) -> str | None:
    """The file that an import would read now, found without running any of it."""
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(_package_of(module))
        for part in module.split(".")[1:]:
            spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or []))
        return spec.origin if spec else None
    return None


def _has_hash(path: str, expected: str) -> bool:
    return Path(path).is_file() and hash_file(Path(path)) == expected


def changed_modules(recorded: Modules, settings: Settings) -> list[str]:
    """The file names of those that would be other code if they were imported now."""
    make_importable(settings.config_dirs)
    return [
        Path(entry["path"]).name
        for name, entry in recorded.items()
        if not _has_hash(_file_of(name) or entry["path"], entry["hash"])
    ]


def copy_modules(modules: Modules, folder: Path) -> None:
    """Lay the modules that are not installed out under their own names, if their files are still what was imported."""
    for name, entry in modules.items():
        source, parts = Path(entry["path"]), name.split(".")
        copy = folder.joinpath(*parts if source.stem == "__init__" else parts[:-1], source.name)
        if not copy.exists() and not _is_installed(entry["path"]) and _has_hash(entry["path"], entry["hash"]):
            with atomic(copy) as draft:
                shutil.copyfile(source, draft)


def named_files(settings: Settings) -> dict[str, str]:
    """The hash of each file that a setting of an outside class names, from the working folder or a config folder."""
    files: dict[str, str] = {}
    for component in _outside_components(settings):
        for key, text in _texts(component.arguments):
            # A plain word may be the name of a folder by chance, as in `source: data`.
            may_be_folder = os.sep in text or any(word in key.lower() for word in _FOLDER_KEYS)
            for root in ("", *settings.config_dirs):
                with suppress(OSError, RuntimeError):  # text that cannot be a path
                    path = Path(root) / Path(text).expanduser()
                    found = sorted(path.rglob("*")) if may_be_folder and path.is_dir() else [path]
                    files |= {str(file): hash_file(file) for file in found if file.is_file() and file.suffix != ".pyc"}
    return files


def _texts(arguments: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in flatten(arguments).items():
        if isinstance(value, list):
            yield from _texts({key: dict(enumerate(value))})
        elif isinstance(value, str) and value:
            yield key, value


def changed_files(recorded: Mapping[str, str]) -> list[str]:
    return [path for path, expected in recorded.items() if not _has_hash(path, expected)]


def conflicts(manifests: Iterable[Mapping[str, Any]]) -> list[str]:
    """The names of the outside modules and files of which these runs used more than one version."""
    versions: dict[str, set[str]] = {}
    for manifest in manifests:
        modules = {name: entry["hash"] for name, entry in manifest["modules"].items()}
        for name, version in (modules | manifest["files"]).items():
            versions.setdefault(name, set()).add(version)
    return [name for name, seen in versions.items() if len(seen) > 1]


def current_or_new(path: Path, is_current: Callable[[Path], bool]) -> Path:
    """The first of `path`, `path-2`, … that holds work of today's code, or nothing yet.

    Which modules a job imports is known only once it has run, so they cannot be part of its folder's name.
    """
    names = (path.with_name(f"{path.name}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not name.exists() or is_current(name))
