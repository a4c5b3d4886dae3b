apiVersion: slocc/v1
extends: base.yaml
service: checkout
version: 1.0.0
owner: payments
labels: {tier: gold}
slos:
  - {name: availability, target: 99.95%}
  - {name: latency, sli: {latency: {threshold: 1s}}}
