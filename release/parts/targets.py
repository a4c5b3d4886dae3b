"""The systems that a release is built for."""

import platform
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    triple: str
    # As Python's `platform.system()` and OCI images spell them.
    system: str
    architecture: str

    @property
    def program(self) -> str:
        return "slocc.exe" if self.system == "Windows" else "slocc"

    @property
    def builds_here(self) -> bool:
        return self.system == platform.system()

    @property
    def runs_here(self) -> bool:
        machine = platform.machine().lower()
        architecture = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
        return self.builds_here and self.architecture == architecture


TARGETS = {
    target.triple: target
    for target in [
        Target("x86_64-unknown-linux-musl", "Linux", "amd64"),
        Target("aarch64-unknown-linux-musl", "Linux", "arm64"),
        Target("x86_64-apple-darwin", "Darwin", "amd64"),
        Target("aarch64-apple-darwin", "Darwin", "arm64"),
        Target("x86_64-pc-windows-msvc", "Windows", "amd64"),
    ]
}
