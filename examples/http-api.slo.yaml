# yaml-language-server: $schema=../schemas/spec.schema.json
apiVersion: slocc/v1
service: http-api
version: 1.0.0
owner: storefront
description: The public HTTP API of a web shop.
boundary: The API server's request handler. Requests that never reach it are not seen.
labels: {team: storefront}
runbook: https://example.com/runbooks/http-api
budget:
  policy:
    - {below: 25%, action: Pause nonessential rollouts.}
    - {below: 0%, action: Ship only reliability fixes., block: true}

x-requests: &requests
  scope: job="http-api"
  exclusions:
    - match: route=~"/healthz|/metrics"
      reason: Probes and scrapes are not users.

slos:
  - name: availability
    <<: *requests
    description: A request ends without a server error.
    target: 99.9%
    sli:
      events:
        metric: http_requests_total
        bad: code=~"5.."
    sla:
      target: 99.5%
      credits:
        - {below: 99.5%, credit: 10%}
        - {below: 99%, credit: 25%}
    diagnostics:
      - title: Server errors by route
        unit: reqps
        query: sum by (route, code) (rate(http_requests_total{code=~"5..", {{scope}}}[{{window}}]))

  - name: latency
    <<: *requests
    description: A request succeeds within 250 ms.
    target: 99%
    sli:
      latency:
        histogram: http_request_duration_seconds
        threshold: 250ms
        buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10]
        good: code!~"5.."

  - name: reachable
    description: The API answers a probe from outside throughout each five minutes.
    target: 99.9%
    exclusions:
      - weekly: {days: [sun], from: "02:00", to: "02:30"}
        reason: The maintenance slot that the terms of service announce.
    sli:
      timeslice:
        slice: 5m
        good: min(min_over_time(probe_success{job="http-api-probe"}[{{window}}])) == 1
