apiVersion: slocc/v1
extends: base.yaml
service: search
version: 1.0.0
