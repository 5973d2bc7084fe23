groups:
  - name: fracas
    rules:
      - alert: FracasDown
        expr: up{job=~"fracas-.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: A Fracas process does not answer.}

      - alert: FracasDatabaseDown
        expr: min(fracas_database_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: Fracas cannot reach its database.}

      - alert: FracasStorageFailing
        expr: sum(increase(fracas_storage_failures_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Fracas cannot use its bucket. Jobs wait until it can; the log has the cause.}

      - alert: FracasNoWorker
        expr: max(fracas_queue_depth) > 0 and max(fracas_jobs_running) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Jobs are waiting and none is running.}

      - alert: FracasBacklog
        expr: max(fracas_queue_oldest_wait_seconds) > 6 * 3600
        for: 15m
        labels: {severity: warning}
        annotations: {summary: A job has waited over six hours. Add workers.}

      - alert: FracasDiskLow
        expr: min(fracas_disk_free_bytes) < 2e9
        for: 5m
        labels: {severity: warning}
        annotations: {summary: The data folder has under 2 GB free.}

      - alert: FracasAnalysesBreaking
        expr: sum by (cause) (increase(fracas_failures_total{cause=~"analysis-.*|worker-lost|disk-full|upload-lost|internal-error"}[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: "Jobs are failing with {{ $labels.cause }}."}

      - alert: FracasWebhooksLost
        expr: sum(increase(fracas_webhooks_total{outcome="failed"}[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: A webhook was given up after its last retry.}

      - alert: FracasServerErrors
        expr: sum(rate(fracas_http_requests_total{status=~"5.."}[10m])) > 0.05 * sum(rate(fracas_http_requests_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over 5% of requests fail on the server's side.}
