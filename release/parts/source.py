"""Copies the checked-out commit to a folder, so that no other file can reach a release."""

import io
import os
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from .programs import Failure, output, text
from .toolchain import build_folder


@dataclass(frozen=True)
class Source:
    folder: Path
    version: str
    commit: str
    # When it was committed, in seconds since 1970. The files of the archives and the image have this time.
    time: int


def export(repository: Path, folder: Path) -> Source:
    if not (repository / ".git").exists():
        raise Failure(f"{repository} is not a git clone, and a release is built from a commit")
    # The release's own scripts run from the work tree, so it has to match.
    if changes := text("git", "status", "--short", "--untracked-files=no", folder=repository):
        raise Failure(f"a release is built from a commit; commit or stash these changes:\n{changes}")
    log = text("git", "log", "-1", "--no-show-signature", "--format=%H %ct", folder=repository)
    commit, time = log.split()

    # Templates are compiled in, so Windows line ends would change the generated files.
    git = ["git", "-c", "core.autocrlf=false", "-c", "core.eol=lf"]
    packed = output(*git, "archive", "--format=zip", "-0", commit, folder=repository)
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        archive.extractall(folder)
    changed = first_built(commit)
    for path in folder.rglob("*"):
        os.utime(path, ns=(changed, changed))
    manifest = (folder / "Cargo.toml").read_text(encoding="utf-8")
    version = re.findall(r'^version = "(.*)"', manifest, re.MULTILINE)[0]
    return Source(folder, version, commit, int(time))


def first_built(commit: str) -> int:
    """When the build folder turned to this commit.

    Cargo goes by the times of files. With this one, it compiles a new commit and not a repeated one.
    """
    record = build_folder() / "release-commit"
    if not record.exists() or record.read_text() != commit:
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(commit)
    return record.stat().st_mtime_ns
