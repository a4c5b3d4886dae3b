# What every HTTP service promises, unless its own spec says otherwise.
owner: platform
window: 28d
scope: job="{{service}}"
runbook: https://example.com/runbooks/{{service}}
budget:
  policy:
    - {below: 0%, action: Ship only reliability fixes., block: true}
slos:
  - name: availability
    target: 99.9%
    sli:
      events: {metric: http_requests_total, bad: code=~"5.."}
  - name: latency
    target: 99%
    sli:
      latency: {histogram: http_request_duration_seconds, threshold: 500ms, good: code!~"5.."}
environments:
  production: {}
  staging:
    alerts: {page: off}
    slos:
      - {name: availability, target: 99%}
