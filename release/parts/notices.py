"""Gathers the licences of what a binary holds besides slocc, from the packages that were compiled."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .programs import Failure, text
from .source import Source
from .targets import Target
from .toolchain import PINNED_RUST, RUST, rust_sysroot, zig_folder

FILE_NAME = "LICENSE-THIRD-PARTY"
LICENCE_FILE = re.compile(r"(licen[cs]e|unlicense|copying|copyright|notice)(?!.*\.rs$)", re.IGNORECASE)
# The comments that minifiers keep, and the one that opens plotly.js.
KEPT_COMMENT = re.compile(r"(?:\A/\*|/\*!).*?\*/", re.DOTALL)
RULE = "=" * 79


@dataclass(frozen=True)
class Work:
    title: str
    notices: list[str]


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    licence: str
    origin: str
    folder: Path


def write(source: Source, target: Target) -> None:
    """Adds the notices to the source, where the wheel and the archive find them."""
    crates = all_crates(source, target)
    linked = linked_crates(source, target)
    works = [of_crate(crate) for crate in crates if (crate.name, crate.version) in linked]
    works += [of_plotly(crates), *of_runtime(target)]

    # Most crates have the very same text, so each text is given once.
    titles = defaultdict(list)
    for work in works:
        for notice in dict.fromkeys(work.notices):
            titles[notice].append(work.title)
    sections = ["slocc holds the works below. Each notice follows the works that it applies to.\n"]
    sections += ["\n".join([RULE, *names, RULE, "", notice, ""]) for notice, names in titles.items()]
    (source.folder / FILE_NAME).write_bytes("\n".join(sections).encode())


def cargo(source: Source, *words: str) -> str:
    return text("cargo", *words, "--locked", folder=source.folder, variables=PINNED_RUST)


def all_crates(source: Source, target: Target) -> list[Crate]:
    listing = cargo(source, "metadata", "--format-version=1", f"--filter-platform={target.triple}")
    crates = [
        Crate(
            package["name"],
            package["version"],
            package["license"] or "see its files",
            package["repository"] or f"https://crates.io/crates/{package['name']}",
            Path(package["manifest_path"]).parent,
        )
        for package in json.loads(listing)["packages"]
        if package["source"]
    ]
    return sorted(crates, key=lambda crate: (crate.name, crate.version))


def linked_crates(source: Source, target: Target) -> set[tuple[str, str]]:
    """Leaves out those that only tests, macros and build scripts use."""
    flags = ["--edges=normal,no-proc-macro", "--prefix=none", "--color=never"]
    tree = cargo(source, "tree", *flags, f"--target={target.triple}")
    return set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip("\n")


def standard_text(licence: str) -> str:
    return read(rust_sysroot() / f"share/doc/rust/licenses/{licence}.txt")


def of_crate(crate: Crate) -> Work:
    # Those in subfolders cover code that the crate has copied, such as AWS-LC.
    files = [path for path in crate.folder.rglob("*") if LICENCE_FILE.match(path.name)]
    notices = [read(path) for path in sorted(files, key=Path.as_posix) if path.is_file()]
    if not notices:
        choices = re.split(r" OR | ?/ ?", crate.licence)
        known = [licence for licence in ("Apache-2.0", "MIT") if licence in choices]
        if not known or " AND " in crate.licence:
            raise Failure(
                f"the crate {crate.name} has no licence file, and its licence is {crate.licence}; "
                "give that licence a text in release/parts/notices.py"
            )
        notices = [standard_text(known[0])]
    return Work(f"{crate.name} {crate.version} ({crate.licence}), {crate.origin}", notices)


def of_plotly(crates: list[Crate]) -> Work:
    """build.rs takes the script from this crate, which is not itself linked."""
    (plotly,) = [crate for crate in crates if crate.name == "plotly"]
    comments = KEPT_COMMENT.findall(read(plotly.folder / "resource/plotly.min.js"))
    title = "plotly.js (MIT) and what it bundles, https://github.com/plotly/plotly.js"
    return Work(title, ["\n\n".join(comments), standard_text("MIT")])


def of_runtime(target: Target) -> Iterator[Work]:
    title = f"The standard library of Rust {RUST} (MIT OR Apache-2.0), https://github.com/rust-lang/rust"
    yield Work(title, [standard_text("Apache-2.0")])
    if target.system == "Linux":
        # Rust links these two in but does not ship their notices. Zig does.
        yield Work("musl (MIT), https://musl.libc.org", [read(zig_folder() / "lib/libc/musl/COPYRIGHT")])
        title = "libunwind (Apache-2.0 WITH LLVM-exception), https://llvm.org"
        yield Work(title, [read(zig_folder() / "lib/libunwind/LICENSE.TXT")])
