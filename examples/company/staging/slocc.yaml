paths: [../slos]
out: generated
env: staging
selector: env="staging"
series_labels: {env: staging}
