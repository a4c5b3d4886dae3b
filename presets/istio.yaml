apiVersion: slocc/presets/v1
server: istio
title: Istio
description: Istio's standard metrics, as the destination's sidecar reports them. Put reporter="source" or reporter="waypoint" in the scope to read another proxy's.
prefixes: [istio_]
lazy: true
by: [destination_service_name]

x-gaps:
  - &unseen The destination's sidecar does not see a request that never reaches it, as when no pod is ready.
  - &status Only the HTTP status is read, so a gRPC error, a failure part-way through a stream and a client that left (code 0) all count as successes.

slis:
  - name: success
    description: A request ends without a server error.
    sli:
      events:
        metric: istio_requests_total
        bad: response_code=~"5.."
    # Both ends report each request.
    scope: reporter="destination"
    blind_spots: [*unseen, *status]
    starter: {name: availability, target: 99.9%}

  - name: latency
    description: A request succeeds in time.
    sli:
      latency:
        histogram: istio_request_duration_milliseconds
        threshold: 500ms
        buckets: [0.5, 1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000, 30000, 60000, 300000, 600000, 1800000, 3600000]
        good: response_code!~"5.."
    scope: reporter="destination"
    blind_spots: [*unseen, *status]
    starter: {name: latency, target: 99%}

errors: sum(rate(istio_requests_total{response_code=~"5.."}[{{window}}]))
panels:
  - title: Bad events by reason
    unit: reqps
    lines:
      "{{response_code}} {{response_flags}}": sum by (response_code, response_flags) (rate(istio_requests_total{response_code=~"5.."}[{{window}}]))
  - title: Duration
    unit: ms
    percentiles:
      request: istio_request_duration_milliseconds
  - title: Offered and completed load
    unit: reqps
    lines:
      offered: sum(rate(istio_requests_total[{{window}}]))
      completed: sum(rate(istio_requests_total{response_code!~"0|5.."}[{{window}}]))
