"""A report's folder of files."""

import hashlib
import re
from pathlib import Path

from recsys.errors import InputError
from recsys.files import HASH_LENGTH, atomic, hash_file, read_json, write_json
from recsys.reporting import formats
from recsys.reporting.document import Section
from recsys.reporting.latex import latex, latex_document
from recsys.runs.folder import slug

OWN_FILES = ".report.json"


def _file_name(text: str) -> str:
    return re.sub("_+", "_", slug(text.replace("−", "minus"))).strip("_.")


def write(sections: list[Section], folder: Path, overwrite: bool = False) -> None:
    """The unedited files of an earlier report in the folder are replaced. Others are only if `overwrite` says so."""
    files: dict[str, bytes] = {}

    def unused_stem(kind: str, section: Section, name: str) -> str:
        stem = f"{kind}/{_file_name(section.name)}-{_file_name(name)}"
        while any(taken.lower().rpartition(".")[0] == stem.lower() for taken in files):
            stem += "_"
        return stem

    pages = formats.markdown_findings(sections)
    for section in sections:
        for table in section.tables:
            stem = unused_stem("tables", section, table.name)
            label = re.sub("[^A-Za-z0-9]+", "-", stem.removeprefix("tables/"))
            files |= {f"{stem}.csv": formats.csv(table).encode(), f"{stem}.tex": latex(table, label).encode()}
            pages.append(formats.markdown(table))
        for plot in section.plots:
            stem = unused_stem("plots", section, plot.name)
            files |= {f"{stem}.png": plot.png, f"{stem}.pdf": plot.pdf}
            pages.append(f"![{formats.markdown_text(plot.topic)}]({stem}.png)\n\n{formats.markdown_text(plot.title)}\n")
    files["report.md"] = "\n".join(["# Results\n", *pages]).encode()
    files["report.tex"] = latex_document([table for section in sections for table in section.tables]).encode()
    files["report.html"] = formats.html(sections).encode()

    index = folder / OWN_FILES
    ours = _unedited_files(folder)
    if not overwrite and (foreign := [name for name in files if name not in ours and (folder / name).exists()]):
        raise InputError(
            f"{folder / foreign[0]} was edited, or is not from an earlier report, so it is kept. "
            "Choose another --out, or add --overwrite."
        )
    hashes = {name: [hashlib.sha256(content).hexdigest()[:HASH_LENGTH]] for name, content in files.items()}
    # Both versions of each file are ours until the new ones are all written.
    write_json(index, {name: ours.get(name, []) + hashes.get(name, []) for name in ours | hashes})
    for name, content in files.items():
        with atomic(folder / name) as draft:
            draft.write_bytes(content)
    for path in folder.glob("*/*"):
        if path.relative_to(folder).as_posix() in set(ours) - set(files):
            path.unlink()
    write_json(index, hashes)


def _unedited_files(folder: Path) -> dict[str, list[str]]:
    """Returns an earlier report's unedited files and their hashes. A plain list as index has no hashes to check."""
    listed = read_json(folder / OWN_FILES) if (folder / OWN_FILES).exists() else {}
    found = {name: hash_file(folder / name) for name in listed if (folder / name).is_file()}
    return {name: [now] for name, now in found.items() if isinstance(listed, list) or now in listed[name]}
