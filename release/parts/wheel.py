"""Compiles slocc through maturin. The archive and the image take their binary from its wheel."""

import zipfile
from pathlib import Path

from .programs import run
from .source import Source
from .targets import Target
from .toolchain import python_tool

# A static binary needs no C library, so one wheel serves both kinds of Linux.
LINUX_TAGS = ["--compatibility", "manylinux2014", "musllinux_1_1"]


def build(source: Source, target: Target, profile: str, variables: dict[str, str], folder: Path) -> Path:
    """Returns the wheel, which is the only file in the new `folder`."""
    variables = {**variables, "SLOCC_COMMIT": source.commit}
    flags = ["--locked", "--target", target.triple, "--profile", profile, "--out", str(folder)]
    flags += LINUX_TAGS if target.system == "Linux" else []
    run(python_tool("maturin"), "build", *flags, folder=source.folder, variables=variables)
    (wheel,) = folder.iterdir()
    return wheel


def unpack_binary(wheel: Path, target: Target) -> Path:
    """Puts the binary beside the wheel."""
    binary = wheel.with_name(target.program)
    with zipfile.ZipFile(wheel) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith(f"/{target.program}")]
        binary.write_bytes(archive.read(name))
    binary.chmod(0o755)
    return binary
