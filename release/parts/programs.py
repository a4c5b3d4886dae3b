"""Runs other programs, and turns their failures into one kind of error."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Optional, Union

Word = Union[str, Path]
Variables = Optional[Mapping[str, str]]


class Failure(Exception):
    """A reason to stop, worded for the maintainer."""


def output(*words: Word, folder: Optional[Path] = None, variables: Variables = None) -> bytes:
    """What the program prints. Its messages go to the terminal."""
    environment = {**os.environ, **(variables or {})}
    try:
        done = subprocess.run(words, cwd=folder, env=environment, stdout=subprocess.PIPE)
    except OSError as error:
        raise Failure(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        sys.stderr.buffer.write(done.stdout)
        raise Failure(f"`{' '.join(map(str, words))}` exited with {done.returncode}")
    return done.stdout


def text(*words: Word, folder: Optional[Path] = None, variables: Variables = None) -> str:
    return output(*words, folder=folder, variables=variables).decode().strip()


def run(*words: Word, folder: Optional[Path] = None, variables: Variables = None) -> None:
    sys.stderr.buffer.write(output(*words, folder=folder, variables=variables))
