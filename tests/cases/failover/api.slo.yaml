# With a wait on each page tier, six minutes of total outage wake nobody and a longer one pages.
apiVersion: slocc/v1
service: api
version: 1.0.0
owner: platform
window: 30d
slos:
  - name: failover
    target: 99.9%
    sli:
      events:
        metric: requests_total
        good: status="success"
    alerts:
      tiers:
        - {severity: page, budget: 2%, long: 1h, short: 5m, for: 15m}
        - {severity: page, budget: 5%, long: 6h, short: 5m, for: 30m}
