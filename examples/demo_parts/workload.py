"""Makes believable counts: requests in daily waves, of which some fail and some are slow."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

from .exporter import DAY, HOUR, Labels, Meter

# A value at each Unix time.
Curve = Callable[[float], float]

CHANCE = random.Random(1)


def steady(value: float) -> Curve:
    return lambda _: value


def spell(usual: Curve, start: float, seconds: float, value: float) -> Curve:
    """`usual`, but for a time."""
    return lambda at: value if start < at <= start + seconds else usual(at)


def busyness(at: float) -> float:
    """About 1. It peaks at 15:00 UTC, and is lower at weekends."""
    daily = 1 + 0.5 * math.cos((at - 15 * HOUR) / DAY * math.tau)
    weekly = 1 + 0.15 * math.cos((at + 0.5 * DAY) / (7 * DAY) * math.tau)
    return daily * weekly


def whole(count: float) -> int:
    """Rounds by chance, so that rare events still happen."""
    return int(count + CHANCE.random())


@cache
def shares_within(bounds: Sequence[float], median: float) -> list[float]:
    durations = NormalDist(math.log(median), 0.55)
    return [durations.cdf(math.log(bound)) for bound in bounds]


@dataclass
class Histogram:
    name: str
    bounds: tuple[float, ...]
    median: Curve

    def series(self, labels: Labels) -> list[Labels]:
        # As Prometheus 3 spells a bound that it scrapes.
        bounds = [*(str(float(bound)) for bound in self.bounds), "+Inf"]
        buckets = [labels | {"__name__": f"{self.name}_bucket", "le": bound} for bound in bounds]
        return [*buckets, labels | {"__name__": f"{self.name}_count"}]

    def observe(self, at: float, count: int) -> list[int]:
        median = self.median(at) * CHANCE.choice((0.92, 0.96, 1, 1, 1.04, 1.08))
        # One rounding for all, so that no bucket gets more than a wider one.
        rounding = CHANCE.random()
        return [min(count, int(count * share + rounding)) for share in shares_within(self.bounds, median)] + [count] * 2


@dataclass
class Outcome:
    """How some requests end: the labels that say so, and the histograms that observe them."""

    labels: Labels
    histograms: Sequence[Histogram] = ()


def requests(counter: str, labels: Labels, per_second: float, failing: Curve, good: Outcome, bad: Outcome) -> Meter:
    series = []
    for outcome in (good, bad):
        series.append(labels | outcome.labels | {"__name__": counter})
        for histogram in outcome.histograms:
            series += histogram.series(labels | outcome.labels)

    def read(at: float, seconds: float) -> list[int]:
        total = whole(per_second * seconds * busyness(at) * CHANCE.uniform(0.93, 1.07))
        failed = min(total, whole(total * failing(at) * CHANCE.uniform(0.6, 1.4)))
        gains = []
        for outcome, count in ((good, total - failed), (bad, failed)):
            gains.append(count)
            for histogram in outcome.histograms:
                gains += histogram.observe(at, count)
        return gains

    return Meter(series, read)


def observations(histogram: Histogram, labels: Labels, per_second: float) -> Meter:
    return Meter(
        histogram.series(labels),
        lambda at, seconds: histogram.observe(at, whole(per_second * seconds * busyness(at))),
    )


def counter(name: str, labels: Labels, per_second: Curve) -> Meter:
    return Meter([labels | {"__name__": name}], lambda at, seconds: [whole(per_second(at) * seconds)])


def gauge(name: str, labels: Labels, value: Curve) -> Meter:
    return Meter([labels | {"__name__": name}], lambda at, _: [whole(value(at))], is_gauge=True)


def load(mean: float) -> Curve:
    """A level that follows the traffic, such as a queue's depth."""
    return lambda at: mean * busyness(at) * CHANCE.uniform(0.7, 1.3)
