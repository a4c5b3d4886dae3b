"""What has happened to the examples' services by the time that the demo starts.

- http-api was deployed 50 minutes ago, and a third of /checkout has failed since. That pages.
- Its /products failed for an hour and a half 12 days ago, and its latency target rose 9 days ago.
- chat-api's llama-70b was slow to start answers for two days last week, which overspent its budget.
- flexinfer's evaluation job has never reported, so that SLO has no data.
"""

import math
from collections.abc import Iterator

from .exporter import DAY, HOUR, MINUTE, Meter
from .workload import (
    Histogram,
    Outcome,
    counter,
    gauge,
    load,
    observations,
    requests,
    spell,
    steady,
)

RELEASE_AGE = 9 * DAY
BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


def meters(now: int) -> list[Meter]:
    return [*http_api(now), *chat_api(now), *flexinfer(now)]


def http_api(now: int) -> Iterator[Meter]:
    outage, bad_deploy = now - 12 * DAY - 5 * HOUR, now - 50 * MINUTE
    # Each route's requests a second on one pod, its share of failures, and its median duration.
    routes = {
        "/products": (15, spell(steady(0.0002), outage, 90 * MINUTE, 0.2), steady(0.05)),
        "/cart": (4, spell(steady(0.0003), now - 3 * DAY, 20 * MINUTE, 0.15), steady(0.06)),
        "/checkout": (2, spell(steady(0.0004), bad_deploy, math.inf, 0.33), steady(0.08)),
    }
    release = now - RELEASE_AGE
    builds = {"6b9f4": (now - 100 * DAY, release), "7d4c8": (release, bad_deploy), "84f5b": (bad_deploy, math.inf)}
    for build, (born, gone) in builds.items():
        for node, suffix in enumerate(("k2xwp", "r8mzq"), 1):
            pod = {"job": "http-api", "instance": f"node-{node}:8080", "pod": f"http-api-{build}-{suffix}"}
            own = [
                gauge("process_start_time_seconds", pod, steady(born)),
                counter("http_requests_total", pod | {"route": "/healthz", "code": "200"}, steady(0.1)),
            ]
            for route, (rate, failing, median) in routes.items():
                duration = [Histogram("http_request_duration_seconds", BUCKETS, median)]
                good, bad = Outcome({"code": "200"}, duration), Outcome({"code": "500"}, duration)
                own.append(requests("http_requests_total", pod | {"route": route}, rate, failing, good, bad))
            for meter in own:
                meter.born, meter.gone = born, gone
                yield meter
    probe = {"job": "http-api-probe", "instance": "https://shop.example.com"}
    yield gauge("probe_success", probe, spell(steady(1), outage + 20 * MINUTE, 15 * MINUTE, 0))


def chat_api(now: int) -> Iterator[Meter]:
    gateway = {"job": "chat-api", "instance": "gateway:8000"}
    yield gauge("process_start_time_seconds", gateway, steady(now - 100 * DAY))
    # Each model's requests a second, its share of failures, and its median time to the first token.
    models = {
        "llama-70b": (6, steady(0.0015), spell(steady(0.12), now - 7 * DAY, 2 * DAY, 0.27)),
        "mistral-7b": (14, steady(0.0006), steady(0.09)),
        "qwen-32b": (3, spell(steady(0.002), now - 17 * DAY, 5 * HOUR, 0.25), steady(0.11)),
    }
    for model, (rate, failing, wait) in models.items():
        labels = gateway | {"model": model, "class": "interactive"}
        first_token = Histogram("llm_time_to_first_token_seconds", (0.1, 0.25, 0.5, 1, 2.5), wait)
        pace = Histogram("llm_time_per_output_token_seconds", (0.01, 0.025, 0.05, 0.1), steady(0.011))
        good, bad = Outcome({"status": "success"}, [first_token, pace]), Outcome({"status": "error"})
        yield requests("llm_requests_total", labels, rate, failing, good, bad)
        yield counter("llm_requests_total", labels | {"status": "invalid"}, steady(rate / 100))
        yield counter("llm_queue_rejections_total", labels, steady(rate / 10000))
    batch = gateway | {"model": "llama-70b", "class": "batch", "tier": "standard"}
    duration = [Histogram("llm_request_duration_seconds", (60, 300, 600, 1800), steady(120))]
    good, bad = Outcome({"status": "success"}, duration), Outcome({"status": "error"}, duration)
    yield requests("llm_requests_total", batch, 0.5, steady(0.001), good, bad)


def flexinfer(now: int) -> Iterator[Meter]:
    proxy = {"job": "flexinfer", "instance": "proxy:8080"}
    yield gauge("process_start_time_seconds", proxy, steady(now - 100 * DAY))
    # Each model's requests a second, its share of failures, its median duration, and its fewest replicas.
    models = {
        "embedder": (20, steady(0.0004), steady(0.2), 2),
        "whisper": (1.5, spell(steady(0.001), now - 22 * DAY, 3 * HOUR, 0.2), steady(1.1), 0),
    }
    for model, (rate, failing, median, replicas) in models.items():
        labels = proxy | {"model": model}
        good, bad = Outcome({"status": "success"}), Outcome({"status": "error"})
        yield requests("flexinfer_proxy_requests_total", labels, rate, failing, good, bad)
        yield observations(Histogram("flexinfer_proxy_request_duration_seconds", BUCKETS, median), labels, rate)
        yield counter("flexinfer_proxy_queue_rejected_total", labels, steady(rate / 10000))
        yield gauge("flexinfer_proxy_queue_depth", labels, load(rate / 4))
        yield gauge("flexinfer_proxy_active_connections", labels, load(rate * 2))
        yield gauge("model_min_replicas", labels, steady(replicas))
    bounds = (1, 5, 10, 30, 60, 120, 180, 300, 600, 900)
    activation = Histogram("flexinfer_proxy_activation_duration_seconds", bounds, steady(38))
    yield observations(activation, proxy | {"model": "whisper", "result": "success"}, 6 / HOUR)
