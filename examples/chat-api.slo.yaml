# yaml-language-server: $schema=../schemas/spec.schema.json
apiVersion: slocc/v1
service: chat-api
version: 1.0.0
owner: ml-platform
description: A streaming LLM service with interactive and batch callers.
boundary: >-
  The gateway. It records a request's status when the stream ends, so a failure after the first
  token counts, and a logical request counts once however often it is retried.
window: 28d
labels: {team: inference}
runbook: https://example.com/runbooks/chat-api
exclusions:
  - match: status="invalid"
    reason: A malformed request is the caller's fault.
budget:
  policy:
    - {below: 25%, action: Pause model and driver rollouts.}
    - {below: 0%, action: Ship only reliability fixes., block: true}

slos:
  - name: interactive-success
    description: An interactive stream runs to its end.
    class: interactive
    target: 99.5%
    by: [model]
    scope: class="interactive"
    sli:
      events:
        metric: llm_requests_total
        good: status="success"
        also_bad: [llm_queue_rejections_total]
    diagnostics:
      - title: Failures by reason
        unit: reqps
        query: sum by (status) (rate(llm_requests_total{status!="success", {{scope}}}[{{window}}]))

  - name: interactive-first-token
    description: The first token arrives within half a second, queueing included.
    class: interactive
    target: 99%
    by: [model]
    scope: class="interactive"
    sli:
      latency:
        histogram: llm_time_to_first_token_seconds
        threshold: 500ms
        field: ttft
        good: status="success"
        also_bad: [llm_queue_rejections_total]

  - name: interactive-token-pace
    description: After the first token, a request averages one token in 50 ms or less.
    class: interactive
    target: 99%
    by: [model]
    scope: class="interactive"
    sli:
      latency:
        histogram: llm_time_per_output_token_seconds
        threshold: 50ms
        field: tpot
        good: status="success"

  - name: interactive-experience
    description: One and the same request succeeds, starts quickly and keeps pace.
    class: interactive
    target: 98%
    scope: class="interactive"
    sli:
      all_of: [interactive-success, interactive-first-token, interactive-token-pace]

  - name: batch-completion
    description: A batch request succeeds within ten minutes.
    class: batch
    target: 99%
    scope: class="batch"
    exclusions:
      - match: status="throttled", tier="spot"
        reason: Spot callers agreed to be throttled.
    sli:
      latency:
        histogram: llm_request_duration_seconds
        threshold: 10m
        good: status="success"
    alerts:
      page: off

score:
  pass: 0.8
  terms:
    latency: {weight: 0.5, best: 2s, worst: 10s}
    throughput: {weight: 0.3, worst: 10, best: 50}
    cost: {weight: 0.2, best: 0.001, worst: 0.01}
  cost: {currency: USD, prices: {gpu_hour: 2.5}, cap: 0.008}
  rollback: {budget_used: 50%, tail_amplification: 10}
