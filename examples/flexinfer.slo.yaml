# yaml-language-server: $schema=../schemas/spec.schema.json
apiVersion: slocc/v1
service: flexinfer
version: 1.0.0
owner: ml-platform
description: A FlexInfer proxy in front of models, some of which scale to zero.
boundary: The proxy. A request that its queue turns away counts as a failed request.
labels: {team: inference}
runbook: https://example.com/runbooks/flexinfer
budget:
  policy:
    - {below: 25%, action: Pause nonessential rollouts.}
    - {below: 0%, action: Ship only reliability fixes., block: true}
diagnostics:
  - title: Queue depth
    query: sum by (model) (flexinfer_proxy_queue_depth)
  - title: Active connections
    query: sum by (model) (flexinfer_proxy_active_connections)

slos:
  - name: request-success
    description: A request is accepted and ends in success.
    target: 99.5%
    by: [model]
    sli:
      events:
        metric: flexinfer_proxy_requests_total
        # The proxy counts a queue rejection here too, as an error: `also_bad` would count it twice.
        good: status="success"
    limitations:
      - Some revisions of the proxy count a backend's 5xx answer as a success.
      - A caller that hangs up is counted as a timeout.
    diagnostics:
      - title: Failures by reason
        unit: reqps
        query:
          - sum by (status) (rate(flexinfer_proxy_requests_total{status!="success", {{scope}}}[{{window}}]))
          - sum by (model) (rate(flexinfer_proxy_queue_rejected_total{ {{scope}} }[{{window}}]))

  - name: request-latency
    description: A request is answered within five seconds.
    target: 99%
    by: [model]
    sli:
      latency:
        histogram: flexinfer_proxy_request_duration_seconds
        threshold: 5s
        buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10]
        also_bad: [flexinfer_proxy_queue_rejected_total]
    limitations:
      - The histogram holds forwarded requests only and has no status, so a fast error is in time here.

  - name: cold-activation
    description: A model that was scaled to zero becomes ready within two minutes.
    class: cold
    target: 95%
    scope:
      join:
        on: [model]
        query: model_min_replicas == 0
    sli:
      latency:
        histogram: flexinfer_proxy_activation_duration_seconds
        threshold: 120s
        buckets: [1, 5, 10, 30, 60, 120, 180, 300, 600, 900]
        good: result="success"
    alerts:
      # The histogram does not exist until the first cold start.
      absent: {for: 1d}
    limitations:
      - The proxy does not export model_min_replicas{model}. Export it from each model's configuration.

  - name: evaluated-quality
    description: A sampled answer passes the grader.
    target: 97%
    window: 7d
    sli:
      quality:
        metric: model_evaluations_total
        good: result="pass"
        evaluation_set: support-questions, version 3
        sampling: 200 questions drawn at random every six hours
        grader: rubric grader, version 2
        model: the production chat model
    limitations:
      - The proxy does not export model_evaluations_total. The evaluation job must.

  - name: first-token
    description: The first token of a stream arrives promptly.
    target: 99%
    sli:
      unmeasured:
        needs: A time-to-first-token histogram at the proxy.
