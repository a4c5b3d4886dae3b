"""Reads made-up metrics as time passes: first for the history, then for Prometheus's scrapes."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR

Labels = dict[str, str]
# A series' labels, with `__name__`, and its Unix times and values.
Series = tuple[Labels, list[tuple[float, float]]]


def spelled(labels: Labels) -> str:
    pairs = ",".join(f'{name}="{value}"' for name, value in labels.items() if name != "__name__")
    return f"{labels['__name__']}{{{pairs}}}"


@dataclass
class Meter:
    """Series that change together, and exist from `born` until `gone`."""

    series: list[Labels]
    # Given a time and the seconds that led up to it: what each counter gained, or each gauge's value.
    read: Callable[[float, float], list[int]]
    is_gauge: bool = False
    born: float = -math.inf
    gone: float = math.inf
    values: list[int] = field(init=False)
    names: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.values = [0] * len(self.series)
        self.names = [spelled(labels) for labels in self.series]


class Exporter:
    def __init__(self, meters: list[Meter], start: int) -> None:
        self.meters = meters
        self.time: float = start

    def advance(self, to: float) -> list[Meter]:
        """Gives the meters that exist at that time, with their values then."""
        to = max(to, self.time)
        living = [meter for meter in self.meters if meter.born <= to < meter.gone]
        for meter in living:
            read = meter.read(to, to - max(self.time, meter.born))
            meter.values = read if meter.is_gauge else [a + b for a, b in zip(meter.values, read, strict=True)]
        self.time = to
        return living

    def text(self, at: float, ending: str) -> str:
        pairs = (pair for it in self.advance(at) for pair in zip(it.names, it.values, strict=True))
        return "".join([f"{name} {value}{ending}" for name, value in pairs])

    def history(self, end: int) -> Iterator[str]:
        """OpenMetrics lines. Only the last day has a sample each minute, which keeps the start quick."""
        at = int(self.time)
        while at <= end:
            yield self.text(at, f" {at}\n")
            at += 5 * MINUTE if at < end - DAY else MINUTE

    def sample(self, at: int) -> list[Series]:
        pairs = (pair for it in self.advance(at) for pair in zip(it.series, it.values, strict=True))
        return [(labels, [(at, value)]) for labels, value in pairs]

    @contextmanager
    def listening(self) -> Iterator[str]:
        """Answers scrapes at the address that it gives."""
        exporter = self

        class Scrape(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = exporter.text(time.time(), "\n").encode()
                self.send_response(200)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: object) -> None:
                """Scrapes are not worth a line each."""

        with HTTPServer(("127.0.0.1", 0), Scrape) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()
