"""The demo's Prometheus: loading it, asking it, and setting it to work."""

from __future__ import annotations

import json
import re
import struct
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable
from typing import Any

from .exporter import MINUTE, Labels, Series
from .programs import HTTP, Failure, Server, Workshop

# A rule as /api/v1/rules gives it.
Rule = dict[str, Any]


class Store:
    def __init__(self, shop: Workshop, address: str) -> None:
        self.shop, self.address, self.url = shop, address, f"http://{address}"
        self.server = Server(shop, "prometheus", self.url)

    def load(self, lines: Iterable[str]) -> None:
        """Adds OpenMetrics samples to a store that is stopped."""
        with (self.shop.folder / "samples.om").open("w") as file:
            file.writelines(lines)
            file.write("# EOF\n")
        self.load_file("samples.om")

    def load_file(self, name: str) -> None:
        # promtool reads the whole file once for each block.
        options = ["--quiet", "--max-block-duration=20000h"]
        self.shop.run("promtool", "tsdb", "create-blocks-from", *options, "openmetrics", name, "data")
        (self.shop.folder / name).unlink()

    def start(self) -> None:
        """The rules get an interval of years, so that Prometheus parses them and does not run them yet."""
        for file in (self.shop.folder / "generated/rules").iterdir():
            parked = re.sub(r"(?m)^    interval: .*", "    interval: 100y", file.read_text())
            (self.shop.folder / f"{file.stem}.parked.yaml").write_text(parked)
        self.configure({"rule_files": ["*.parked.yaml"]})
        self.server.start(
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            "--storage.tsdb.retention.time=10y",
            f"--web.listen-address={self.address}",
            "--web.enable-remote-write-receiver",
            "--web.enable-lifecycle",
        )

    def go_live(self, exporter: str) -> None:
        """Starts the scrapes and the rules."""
        job = {"job_name": "demo", "scrape_interval": "15s", "honor_labels": True}
        scrapes = [job | {"static_configs": [{"targets": [exporter]}]}]
        self.configure({"rule_files": ["generated/rules/*.yaml"], "scrape_configs": scrapes})
        self.ask("/-/reload", b"")

    def stop(self) -> None:
        self.server.stop()

    def configure(self, settings: dict[str, Any]) -> None:
        # `write` adds samples that are older than the newest block's end.
        storage = {"storage": {"tsdb": {"out_of_order_time_window": "1d"}}}
        (self.shop.folder / "prometheus.yml").write_text(json.dumps(settings | storage))

    def ask(self, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> bytes:
        try:
            with HTTP.open(urllib.request.Request(self.url + path, body, headers or {})) as answer:
                return bytes(answer.read())
        except urllib.error.HTTPError as error:
            raise Failure(f"Prometheus refused {path}: {error.read().decode()}") from error
        except OSError as error:
            raise Failure(f"Prometheus did not answer {path}: {error}") from error

    def rules(self) -> list[Rule]:
        """In the order of their files and groups."""
        groups = json.loads(self.ask("/api/v1/rules"))["data"]["groups"]
        return [rule for group in groups for rule in group["rules"]]

    def each_minute(self, query: str, start: int, end: int) -> list[Series]:
        form = urllib.parse.urlencode({"query": query, "start": start, "end": end, "step": MINUTE})
        result = json.loads(self.ask("/api/v1/query_range", form.encode()))["data"]["result"]
        return [(it["metric"], [(at, float(value)) for at, value in it["values"]]) for it in result]

    def write(self, series: list[Series]) -> None:
        """Adds samples to a running store, by remote write 1.0."""
        message = b"".join(nested(1, time_series(labels, points)) for labels, points in series)
        if message:
            # Snappy's block format, with everything in one literal.
            body = varint(len(message)) + b"\xfc" + struct.pack("<I", len(message) - 1) + message
            self.ask("/api/v1/write", body, {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"})


def time_series(labels: Labels, points: list[tuple[float, float]]) -> bytes:
    """A `prometheus.TimeSeries` in protobuf."""
    pairs = (nested(1, name.encode()) + nested(2, value.encode()) for name, value in sorted(labels.items()))
    samples = (b"\x09" + struct.pack("<d", value) + b"\x10" + varint(int(at * 1000)) for at, value in points)
    return b"".join([*(nested(1, pair) for pair in pairs), *(nested(2, sample) for sample in samples)])


def nested(field: int, content: bytes) -> bytes:
    return bytes([field << 3 | 2]) + varint(len(content)) + content


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)
