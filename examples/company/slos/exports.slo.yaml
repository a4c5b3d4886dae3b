apiVersion: slocc/v1
extends: base.yaml
service: exports
version: 1.0.0
owner: data
slos:
  # An export takes as long as its file is large.
  - {name: latency, drop: true}
