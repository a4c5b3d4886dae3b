"""The Debian packages of the image: choosing them, pinning them in a lock, and downloading them."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from email import message_from_string
from email.message import Message
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple

ARCHITECTURES = ("amd64", "arm64")
SUITES = {"debian": "trixie", "debian-security": "trixie-security"}
WANTED = [
    *("base-files", "ca-certificates", "git"),
    # slocc signs bundles with ssh-keygen.
    "openssh-client",
    # GitLab's runner needs a shell, coreutils and grep. GitHub's brings a Node that needs libstdc++.
    *("bash", "dash", "coreutils", "grep", "sed", "findutils", "tar", "gzip", "libstdc++6"),
]
# Only install scripts, manuals and git's Perl commands need these.
LEFT_OUT = {
    *("adduser", "awk", "debconf", "debianutils", "dpkg", "init-system-helpers", "openssl", "passwd"),
    *("git-man", "liberror-perl", "perl"),
}

LOCK = Path(os.environ.get("SLOCC_IMAGE_LOCK") or Path(__file__).with_name("image.lock"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "slocc-image"
MIRROR = os.environ.get("SLOCC_DEBIAN_MIRROR", "http://deb.debian.org")
# Mirrors drop a package once it is replaced. This archive keeps each for good, under its SHA-1.
SNAPSHOT = os.environ.get("SLOCC_DEBIAN_SNAPSHOT", "https://snapshot.debian.org")
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


class Failure(Exception):
    """Something that the user can put right."""


class Package(NamedTuple):
    architecture: str
    name: str
    version: str
    path: str
    sha256: str
    sha1: str


def pinned(architecture: str) -> list[Package]:
    rows = [line.split() for line in LOCK.read_text().splitlines() if not line.startswith("#")]
    packages = [Package(*row) for row in rows if len(row) == len(Package._fields)]
    chosen = [package for package in packages if package.architecture == architecture]
    if len(packages) != len(rows) or not chosen:
        raise Failure(f"{LOCK} is damaged; restore it, or run `release/image --refresh`")
    return chosen


def download(package: Package) -> bytes:
    kept = CACHE / f"{package.sha256}.deb"
    if kept.exists() and hashlib.sha256(data := kept.read_bytes()).hexdigest() == package.sha256:
        return data
    urls = [f"{MIRROR}/{package.path}"]
    if SNAPSHOT and package.sha1:
        urls.append(f"{SNAPSHOT}/file/{package.sha1}")
    problems = ""
    for url in urls:
        try:
            with urllib.request.urlopen(url, timeout=60) as answer:
                data = bytes(answer.read())
        except (OSError, HTTPException) as error:
            problems += f"\n  {url}: {error}"
            continue
        if hashlib.sha256(data).hexdigest() != package.sha256:
            raise Failure(f"{url} does not have the checksum that {LOCK} pins")
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=CACHE, delete=False) as partial:
            partial.write(data)
        os.replace(partial.name, kept)
        return data
    raise Failure(
        f"cannot download {package.name} {package.version}:{problems}\n"
        "If Debian has replaced it, `release/image --refresh` pins today's packages."
    )


def download_all(packages: list[Package]) -> list[tuple[Package, bytes]]:
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda package: (package, download(package)), packages))


def apt(work: Path, *command: str) -> str:
    environment = {**os.environ, "APT_CONFIG": str(work / "apt.conf"), "LC_ALL": "C"}
    run = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    if run.returncode:
        raise Failure(f"`{' '.join(command)}` failed")
    return run.stdout


def newest(architecture: str, work: Path) -> list[Message]:
    """The records of the wanted packages and of all that they need. apt checks Debian's signature."""
    (work / "lists/partial").mkdir(parents=True)
    sources = (f"deb [signed-by={KEYRING}] {MIRROR}/{name} {suite} main\n" for name, suite in SUITES.items())
    (work / "sources.list").write_text("".join(sources))
    (work / "apt.conf").write_text(
        f'Dir::Etc {{ sourcelist "{work}/sources.list"; sourceparts "{work}/lists/partial"; }};\n'
        f'Dir::State {{ lists "{work}/lists"; status "/dev/null"; }}; Dir::Cache "{work}";\n'
        f'APT {{ Architecture "{architecture}"; Architectures {{ "{architecture}"; }}; }};\n'
        'APT::Sandbox::User ""; Acquire::Languages "none";\n'
    )
    apt(work, "apt-get", "-qq", "--error-on=any", "update")
    records: dict[str, Message] = {}
    names = set(WANTED)
    while names:
        shown = apt(work, "apt-cache", "show", "--no-all-versions", *names)
        found = {record["Package"]: record for record in map(message_from_string, shown.strip().split("\n\n"))}
        if missing := names - found.keys():
            raise Failure(f"Debian has no package {min(missing)}; change WANTED or LEFT_OUT in {__file__}")
        records |= found
        needs = ",".join(record.get(field, "") for record in found.values() for field in ("Pre-Depends", "Depends"))
        # Of alternatives, the first is taken.
        names = set(re.findall(r"(?:^|,)\s*([a-z0-9.+-]+)", needs)) - LEFT_OUT - records.keys()
    return [records[name] for name in sorted(records)]


def refresh() -> None:
    if not KEYRING.exists():
        raise Failure("--refresh needs apt and the package debian-archive-keyring")
    lines = ["# Written by `release/image --refresh`: " + ", ".join(Package._fields)]
    for architecture in ARCHITECTURES:
        with tempfile.TemporaryDirectory() as work:
            records = newest(architecture, Path(work))
        packages = []
        for record in records:
            archive = "debian-security" if record["Filename"].startswith("pool/updates/") else "debian"
            path = f"{archive}/{record['Filename']}"
            packages.append(Package(architecture, record["Package"], record["Version"], path, record["SHA256"], ""))
        for package, data in download_all(packages):
            lines.append(" ".join(package._replace(sha1=hashlib.sha1(data).hexdigest())))
    LOCK.write_text("\n".join(lines) + "\n")
    print(f"Pinned {len(lines) - 1} packages in {LOCK}", file=sys.stderr)
