incidents:
  - {start: 2027-01-09T02:00:00Z, end: 2027-01-09T03:00:00Z, title: Outage, service: api}
  - start: 1799460000
    duration: 45m
    slo: success
