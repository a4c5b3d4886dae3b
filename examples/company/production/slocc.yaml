paths: [../slos]
out: generated
env: production
selector: env="production"
series_labels: {env: production}
