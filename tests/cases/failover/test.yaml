# Each expression returns nothing when it holds, and the offending value when it does not.
rule_files:
- rules.yaml
evaluation_interval: 1m
tests:
- interval: 1m
  input_series:
  - series: requests_total{job="api",instance="a",status="success"}
    values: 1000000+100x60 1006000+0x5 1006100+100x53 1011400+0x29
  - series: requests_total{job="api",instance="a",status="error"}
    values: 1000000+0x60 1000100+100x5 1000600+0x53 1000700+100x29
  promql_expr_test:
  - expr: count_over_time(ALERTS{alertname="SLOBudgetBurn",severity="page",alertstate="firing"}[134m])
    eval_time: 134m
    exp_samples: []
  - expr: absent(ALERTS{alertname="SLOBudgetBurn",severity="page",alertstate="firing"})
    eval_time: 140m
    exp_samples: []
