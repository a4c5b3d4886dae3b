apiVersion: slocc/v1
service: api
version: 1.1.0
owner: platform
boundary: The proxy.
runbook: https://example.com/runbook
labels: {team: inference}
slos:
  - name: success
    target: 99.5%
    by: [model]
    scope: env="prod"
    exclusions:
      - {match: route="/batch", reason: Batch callers agreed.}
      - {during: {from: 2027-01-09T02:00:00Z, to: 2027-01-09T04:00:00Z}, reason: Upgrade.}
      - {weekly: {days: [sun], from: "02:00", to: "03:00"}, reason: Backup.}
    sli: {events: {metric: requests_total, good: status="success", also_bad: [rejected_total]}}
    budget:
      policy:
        - {below: 25%, action: Pause rollouts.}
        - {below: 0%, action: Ship only fixes., block: true}
    alerts: {page: {for: 2m, labels: {pager: night}}, absent: {per_group: true}}
    sla: {target: 99%, credits: [{below: 99%, credit: 10%}]}
  - name: quick
    target: 99%
    window: 28d
    sli: {latency: {histogram: request_seconds, threshold: 500ms, good: status="success"}}
    alerts: {tiers: [{severity: page, burn_rate: 10, long: 1h}]}
  - {name: both, target: 98%, sli: {all_of: [success, quick]}}
  - {name: first-token, target: 90%, sli: {preset: {name: vllm/ttft, threshold: 500ms}}}
  - name: cached
    target: 90%
    sli: {ratio: {good: "sum(rate(hits_total[{{window}}]))", total: "sum(rate(reads_total[{{window}}]))"}}
  - name: up
    target: 99.9%
    sli: {timeslice: {slice: 1m, good: "min(min_over_time(up[{{window}}])) == 1", missing: bad}}
  - name: right
    target: 97%
    window: 7d
    sli:
      quality: {metric: grades_total, good: grade="pass", evaluation_set: v1, sampling: All., grader: Exact match., model: a}
  - {name: later, target: 99%, sli: {unmeasured: {needs: A probe.}}}
score:
  pass: 0.8
  terms:
    latency: {weight: 0.5, best: 2s, worst: 10s}
    cost: {weight: 0.5, best: 0.001, worst: 0.01}
  cost: {currency: USD, prices: {gpu_hour: 2.5}, cap: 0.008}
  rollback: {budget_used: 50%, tail_amplification: 10}
