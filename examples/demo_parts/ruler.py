"""Records what a ruler would have by now, and `slocc backfill` does not."""

from __future__ import annotations

from collections.abc import Iterator

from .exporter import MINUTE, Series, spelled
from .specs import Release
from .store import Rule, Store

# Far enough back for the start of the story's page.
CATCH_UP = 60 * MINUTE

# The backfill has written these, except for a composite.
BASE_SERIES = {f"slo:{count}:{form}" for count in ("events", "bad_events") for form in ("rate5m", "increase5m")}


def releases(rules: list[Rule], earlier: Release, start: int, change: int, end: int) -> Iterator[str]:
    """OpenMetrics lines of `slo:info` and `slo:target:ratio`, as of the earlier release until `change`."""
    for rule in rules:
        if rule["name"] not in ("slo:info", "slo:target:ratio"):
            continue
        labels = old_labels = rule["labels"] | {"__name__": rule["name"]}
        value = old_value = float(rule["query"].removeprefix("vector(").removesuffix(")"))
        if labels["slo_service"] == earlier.service:
            if rule["name"] == "slo:info":
                old_labels = labels | {"version": earlier.version, "fingerprint": earlier.fingerprint}
            else:
                old_value = earlier.targets.get(labels["slo_name"], value)
        old, new = f"{spelled(old_labels)} {old_value}", f"{spelled(labels)} {value}"
        # `status` takes a minute without the target for a gap in the rules' work.
        step = 5 * MINUTE if rule["name"] == "slo:info" else MINUTE
        yield "".join(f"{old if at < change else new} {at}\n" for at in range(start, end, step))


def catch_up(store: Store, rules: list[Rule], backfill_end: int, end: int) -> None:
    """Runs each rule over the last minutes, so that figures and alerts are there at once."""
    for rule in rules:
        is_alert = rule["type"] == "alerting"
        labels = rule["labels"] | {"__name__": "ALERTS" if is_alert else rule["name"]}
        is_backfilled = rule["name"] in BASE_SERIES and store.each_minute(spelled(labels), backfill_end, backfill_end)
        start = backfill_end + MINUTE if is_backfilled else backfill_end - CATCH_UP
        found = [(own | labels, points) for own, points in store.each_minute(rule["query"], start, end)]
        if not is_alert:
            store.write(found)
        # An alert with `for` is left to the ruler, which would take it back to pending.
        elif rule["duration"] == 0:
            store.write([firing(rule["name"], series) for series in found])


def firing(name: str, series: Series) -> Series:
    labels, points = series
    return labels | {"alertname": name, "alertstate": "firing"}, [(at, 1) for at, _ in points]
