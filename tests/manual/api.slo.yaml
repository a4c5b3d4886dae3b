apiVersion: slocc/v1
service: api
version: 1.0.0
owner: platform
runbook: https://example.com/runbook
budget:
  policy:
    - {below: 25%, action: Pause rollouts.}
    - {below: 0%, action: Ship only fixes., block: true}
slos:
  - name: availability
    target: 99.9%
    sli:
      events: {metric: http_requests_total, bad: code=~"5.."}
  - name: latency
    target: 99%
    sli:
      latency: {histogram: http_request_duration_seconds, threshold: 500ms, good: code!~"5.."}
