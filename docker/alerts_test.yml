rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'fracas_queue_depth{queue="jobs"}', values: 3x30}
      - {series: fracas_jobs_running, values: 1x10 0x19}
    alert_rule_test:
      - {eval_time: 10m, alertname: FracasNoWorker}
      - eval_time: 20m
        alertname: FracasNoWorker
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Jobs are waiting and none is running.}
