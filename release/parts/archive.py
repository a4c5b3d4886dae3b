"""Packs archives whose bytes depend only on their files and on the commit's time."""

import gzip
import io
import tarfile
from pathlib import Path

from . import notices
from .programs import output
from .source import Source

DOCUMENTS = ["LICENSE", notices.FILE_NAME, "README.md", "CHANGELOG.md"]
# Each has the name that its shell looks for.
COMPLETIONS = {
    "bash": "slocc.bash",
    "elvish": "slocc.elv",
    "fish": "slocc.fish",
    "powershell": "_slocc.ps1",
    "zsh": "_slocc",
}


def help_files(slocc: Path) -> dict[str, bytes]:
    """The man page and the completions, which are the same for every target."""
    files = {f"completions/{name}": output(slocc, "completions", shell) for shell, name in COMPLETIONS.items()}
    return {**files, "man/slocc.1": output(slocc, "man")}


def documents(source: Source) -> dict[str, bytes]:
    return {name: (source.folder / name).read_bytes() for name in DOCUMENTS}


def write(path: Path, binary: Path, others: dict[str, bytes], time: int) -> None:
    files = {binary.name: binary.read_bytes(), **others}
    with (
        path.open("wb") as file,
        gzip.GzipFile(filename="", mode="wb", fileobj=file, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive,
    ):
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = len(content), time
            entry.mode = 0o755 if name == binary.name else 0o644
            archive.addfile(entry, io.BytesIO(content))
