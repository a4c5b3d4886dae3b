apiVersion: slocc/presets/v1
server: grpc
title: gRPC
description: A server with go-grpc-middleware's Prometheus interceptors. Its metrics have the labels grpc_service, grpc_method and grpc_type.
prefixes: [grpc_server_]
lazy: true
by: [grpc_service]

slis:
  - name: success
    description: A call ends without a server error.
    sli:
      events:
        metric: grpc_server_handled_total
        bad: grpc_code=~"DataLoss|DeadlineExceeded|Internal|Unavailable|Unimplemented|Unknown"
    blind_spots:
      - ResourceExhausted and Canceled are taken to be the caller's doing. Override `bad` if the server sheds load with the first.
      - A call that never reaches a handler is not counted.
    starter: {name: availability, target: 99.9%}

  - name: latency
    description: A unary call ends in time.
    sli:
      latency:
        histogram: grpc_server_handling_seconds
        threshold: 500ms
        buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10]
    # A stream lasts as long as its ends wish.
    scope: grpc_type!~".*stream"
    metric_lacks: [grpc_code]
    blind_spots:
      - The histogram exists only with WithServerHandlingTimeHistogram.
      - It has no status code, so a fast error is in time here. Pair this with grpc/success.
    starter: {name: latency, target: 99%, only_if_scraped: true}

errors: sum(rate(grpc_server_handled_total{grpc_code=~"DataLoss|DeadlineExceeded|Internal|Unavailable|Unimplemented|Unknown"}[{{window}}]))
panels:
  - title: Bad events by reason
    unit: reqps
    lines:
      "{{grpc_code}} {{grpc_method}}": sum by (grpc_code, grpc_method) (rate(grpc_server_handled_total{grpc_code!="OK"}[{{window}}])) > 0
  - title: Duration
    unit: s
    percentiles:
      call: grpc_server_handling_seconds
  - title: Offered and completed load
    unit: reqps
    lines:
      offered: sum(rate(grpc_server_started_total[{{window}}]))
      completed: sum(rate(grpc_server_handled_total{grpc_code="OK"}[{{window}}]))
