apiVersion: slocc/presets/v1
server: otel-http
title: OpenTelemetry HTTP
description: A server that follows OpenTelemetry's stable HTTP conventions, under the default Prometheus names. Its metrics have the labels http_route and http_request_method.
prefixes: [http_server_request_duration_seconds]
lazy: true

x-gaps:
  - &unseen A request that never reaches the handler is not counted.
  - &probes Health checks count like any other request. Exclude them by http_route.
x-good: &good error_type="", http_response_status_code!~"5.."

slis:
  - name: success
    description: A request ends without a server error.
    sli:
      events:
        metric: http_server_request_duration_seconds_count
        good: *good
    blind_spots: [*unseen, *probes]
    starter: {name: availability, target: 99.9%}

  - name: latency
    description: A request succeeds in time.
    sli:
      latency:
        histogram: http_server_request_duration_seconds
        threshold: 500ms
        buckets: [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10]
        good: *good
    blind_spots: [*unseen, *probes]
    starter: {name: latency, target: 99%}

errors: >-
  sum(rate(http_server_request_duration_seconds_count{error_type!=""}[{{window}}])
  or rate(http_server_request_duration_seconds_count{http_response_status_code=~"5.."}[{{window}}]))
panels:
  - title: Bad events by reason
    unit: reqps
    lines:
      "{{http_route}} {{http_response_status_code}} {{error_type}}": >-
        sum by (http_route, http_response_status_code, error_type) (
        rate(http_server_request_duration_seconds_count{error_type!=""}[{{window}}])
        or rate(http_server_request_duration_seconds_count{http_response_status_code=~"5.."}[{{window}}]))
  - title: Duration
    unit: s
    percentiles:
      request: http_server_request_duration_seconds
  - title: Offered and completed load
    unit: reqps
    lines:
      offered: sum(rate(http_server_request_duration_seconds_count[{{window}}]))
      completed: sum(rate(http_server_request_duration_seconds_count{error_type="", http_response_status_code!~"5.."}[{{window}}]))
