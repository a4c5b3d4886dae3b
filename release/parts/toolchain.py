"""Gets the pinned compilers, and sets them up so that a binary holds nothing of this machine."""

import hashlib
import os
import shlex
import sys
from pathlib import Path

from .programs import run, text
from .targets import Target

RUST = "1.95.0"
MATURIN = "maturin==1.17.2"
# Zig compiles the dependencies' C for musl. cargo-zigbuild translates the flags that they pass.
C_COMPILER = ["ziglang==0.17.1", "cargo-zigbuild==0.24.1"]

PINNED_RUST = {"RUSTUP_TOOLCHAIN": RUST}
# Variables that start with these would change the binary or the wheel.
UNWANTED = ("CFLAGS", "CPPFLAGS", "CPATH", "C_INCLUDE_PATH", "TARGET_C", "AWS_LC_SYS_", "MIMALLOC_", "MATURIN_", "ZIG_")


def cache() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("SLOCC_RELEASE_CACHE") or caches / "slocc-release").resolve()


def build_folder() -> Path:
    return Path(os.environ.get("CARGO_TARGET_DIR") or cache() / "target").resolve()


def python_tool(name: str) -> Path:
    return cache() / "python" / ("Scripts" if os.name == "nt" else "bin") / name


def zig_folder() -> Path:
    return next((cache() / "python").glob("lib/*/site-packages/ziglang"))


def prepare(target: Target) -> dict[str, str]:
    """Installs what is missing, and returns the variables with which cargo builds for the target."""
    for name in [name for name in os.environ if name.startswith(UNWANTED)]:
        del os.environ[name]
    install_rust(target)
    install_python_tools([MATURIN, *C_COMPILER] if target.system == "Linux" else [MATURIN])

    cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo").absolute()
    renamed = {cargo_home: "/cargo", build_folder(): "/build"}
    flags = [f"--remap-path-prefix={old}={new}" for old, new in {**renamed, **rust_source()}.items()]
    variables = {
        **PINNED_RUST,
        "CARGO_BUILD_TARGET": target.triple,
        "CARGO_TARGET_DIR": str(build_folder()),
        "CARGO_BUILD_BUILD_DIR": str(build_folder()),
        "CARGO_INCREMENTAL": "0",
        # Some dependencies hold this date, so the commit's would compile them again for every commit.
        # It is 1980, the first year that a wheel's files can have.
        "SOURCE_DATE_EPOCH": "315532800",
        "AWS_LC_SYS_USE_SYSTEM": "0",
    }
    if target.system == "Linux":
        # Rust's own linker and its own musl serve both architectures from either.
        flags.append("-Clinker=rust-lld")
        variables.update(c_compiler(target, renamed))
        variables.update(build_script_linker())
    elif target.system == "Windows":
        # The first spares users the Visual C++ runtime. The second leaves out the time of linking.
        flags += ["-Ctarget-feature=+crt-static", "-Clink-arg=/Brepro"]
        variables["AWS_LC_SYS_PREBUILT_NASM"] = "1"
    return {**variables, "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags)}


def install_rust(target: Target) -> None:
    if f"{RUST}-" not in text("rustup", "toolchain", "list"):
        run("rustup", "toolchain", "install", RUST, "--profile", "minimal", "--no-self-update")
    if target.triple not in text("rustup", "target", "list", "--installed", variables=PINNED_RUST):
        run("rustup", "target", "add", target.triple, variables=PINNED_RUST)


def install_python_tools(packages: list[str]) -> None:
    record = cache() / "python/installed.txt"
    if record.exists() and record.read_text().split() == packages:
        return
    print("Installing", *packages, file=sys.stderr)
    run(sys.executable, "-m", "venv", "--clear", record.parent)
    run(python_tool("python"), "-m", "pip", "install", "--quiet", "--only-binary=:all:", *packages)
    record.write_text("\n".join(packages))


def rust_sysroot() -> Path:
    return Path(text("rustc", "--print", "sysroot", variables=PINNED_RUST))


def rust_source() -> dict[Path, str]:
    """Where the component rust-src is, and the name that rustc uses when it is not installed."""
    details = text("rustc", "-vV", variables=PINNED_RUST)
    commit = details.split("commit-hash: ")[1].split()[0]
    return {rust_sysroot() / "lib/rustlib/src/rust": f"/rustc/{commit}"}


def c_compiler(target: Target, renamed: dict[Path, str]) -> dict[str, str]:
    """Writes scripts that stand for `cc` and `ar`, and returns the variables that name them."""
    zig = zig_folder() / "zig"
    settings = [
        f"CARGO_ZIGBUILD_ZIG_PATH={zig}",
        # With no Python to ask, cargo-zigbuild runs Zig directly.
        "CARGO_ZIGBUILD_PYTHON_PATH=false",
        f"ZIG_GLOBAL_CACHE_DIR={cache() / 'zig'}",
        f"ZIG_LOCAL_CACHE_DIR={cache() / 'zig'}",
    ]
    flags = ["-target", target.triple.replace("-unknown", ""), "-fno-sanitize=all", "-Wno-date-time"]
    flags += [f"-ffile-prefix-map={old}={new}" for old, new in renamed.items()]
    commands = {
        "CC": ["env", *settings, str(python_tool("cargo-zigbuild")), "zig", "cc", "--", *flags],
        "AR": [str(zig), "ar"],
    }
    suffix = target.triple.replace("-", "_")
    return {
        f"{name}_{suffix}": shell_script(name.lower(), f'exec {shlex.join(command)} "$@"')
        for name, command in commands.items()
    }


def build_script_linker() -> dict[str, str]:
    """Gives build scripts no randomness, so that their hash maps have one order.

    The build script of promql-parser writes a table in that order, which would change the binary.
    slocc itself is linked as usual.
    """
    zeros = "long getrandom(char *to, long size, int flags) { __builtin_memset(to, 0, size); return size; }"
    commands = f"""case $CARGO_CRATE_NAME in
  build_script_*) echo {shlex.quote(zeros)} | cc -x c - -x none "$@" ;;
  *) exec cc "$@" ;;
esac"""
    host = text("rustc", "--print", "host-tuple", variables=PINNED_RUST)
    return {f"CARGO_TARGET_{host.upper().replace('-', '_')}_LINKER": shell_script("linker", commands)}


def shell_script(name: str, commands: str) -> str:
    """Returns its path. Cargo compiles again only when a variable changes, so the path follows the content."""
    content = f"#!/bin/sh\n{commands}\n"
    digest = hashlib.sha256(repr([content, C_COMPILER]).encode()).hexdigest()[:16]
    script = cache() / f"{name}-{digest}"
    if not os.access(script, os.X_OK):
        script.write_text(content)
        script.chmod(0o755)
    return str(script)
