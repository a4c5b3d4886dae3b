"""Builds the demo's specs: the examples, a release of one of them, and a journey."""

import json
from dataclasses import dataclass

from .programs import CHECKOUT, Workshop

# The examples have no composite and no calendar window. Its name puts its rules after its members'.
SHOP = """\
apiVersion: slocc/v1
service: shop
version: 1.0.0
owner: storefront
description: What a customer does in the web shop.
labels: {team: storefront}
runbook: https://example.com/runbooks/shop
budget:
  policy:
    - {below: 0%, action: Ship only reliability fixes., block: true}

slos:
  - name: assisted-purchase
    description: A customer gets the assistant's advice, and then buys.
    target: 99%
    sli:
      composite:
        method: serial
        of: [chat-api/interactive-success, http-api/availability]

  - name: catalogue
    description: A product page loads, as promised to merchants for each calendar month.
    target: 99.9%
    window: {calendar: month}
    scope: job="http-api", route="/products"
    sli:
      events:
        metric: http_requests_total
        bad: code=~"5.."
"""


@dataclass
class Release:
    """An earlier version of a service, and the targets that it had otherwise."""

    service: str
    version: str
    fingerprint: str
    targets: dict[str, float]


def build(shop: Workshop) -> Release:
    """Fills `specs` and `generated`. http-api is released twice, so that its lock has a history."""
    folder = shop.folder / "specs"
    folder.mkdir()
    for example in (CHECKOUT / "examples").glob("*.slo.yaml"):
        (folder / example.name).write_text(example.read_text())
    (folder / "shop.slo.yaml").write_text(SHOP)

    spec = folder / "http-api.slo.yaml"
    today = spec.read_text()
    spec.write_text(today.replace("target: 99%", "target: 98%"))
    shop.run("slocc", "build", "specs", "--only", "rules")
    lock = json.loads((folder / "http-api.slo.lock").read_text())
    spec.write_text(today)
    shop.run("slocc", "bump", "specs")
    shop.run("slocc", "build", "specs", "--only", "rules")
    return Release(lock["service"], lock["version"], lock["fingerprint"], {"latency": 0.98})
