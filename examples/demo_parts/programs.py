"""Finds the programs that the demo needs, and runs them in its folder."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

# Everything is on loopback, so a proxy of the environment must not be asked.
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Failure(Exception):
    """Ends the demo with this message."""


def find_slocc() -> str:
    named = os.environ.get("SLOCC")
    target = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target"))
    builds = [path for path in (target / "release/slocc", target / "debug/slocc") if path.is_file()]
    newest = max(builds, key=lambda path: path.stat().st_mtime, default=None)
    found = shutil.which(named or "slocc") or (None if named else newest)
    if found:
        return os.path.abspath(found)
    if named:
        raise Failure(f"$SLOCC is {named}, which is not a program")
    raise Failure(f"slocc is missing. Run `cargo build --release` in {CHECKOUT}, or set $SLOCC to the binary.")


def find_prometheus(name: str) -> str:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    tools = Path(os.environ.get("SLOCC_TEST_TOOLS") or cache / "slocc-tests")
    folders = [*os.get_exec_path(), str(tools / "prometheus3"), str(tools / "prometheus2")]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found:
        return os.path.abspath(found)
    raise Failure(
        f"{name} is missing. Unpack Prometheus from https://prometheus.io/download/ and put its folder on PATH,\n"
        f"or run `bash {CHECKOUT}/tests/tools/prometheus.sh`, which needs apt-get and Go."
    )


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


class Workshop:
    """The programs, and the folder in which they run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.programs = {"slocc": find_slocc()} | {name: find_prometheus(name) for name in ("prometheus", "promtool")}

    def run(self, name: str, *arguments: str) -> None:
        command = [self.programs[name], *arguments]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise Failure(f"`{' '.join(command)}` failed:\n{result.stdout}{result.stderr}")


class Server:
    """A program that answers `/-/ready` at `url`."""

    def __init__(self, shop: Workshop, name: str, url: str) -> None:
        self.shop, self.name, self.url = shop, name, url
        self.log = shop.folder / f"{name}.log"
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, *arguments: str) -> None:
        command = [self.shop.programs[self.name], *arguments]
        with self.log.open("w") as log:
            # In a session of its own, Ctrl-C reaches it only through `stop`.
            self.process = subprocess.Popen(
                command, cwd=self.shop.folder, stdout=log, stderr=log, start_new_session=True
            )
        while True:
            time.sleep(0.2)
            self.check()
            try:
                HTTP.open(f"{self.url}/-/ready", timeout=10).close()
                return
            except OSError:
                continue

    def check(self) -> None:
        if self.process and self.process.poll() is not None:
            raise Failure(f"{self.name} has ended:\n{self.log.read_text()[-2000:]}")

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            try:
                self.process.wait(timeout=20)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
