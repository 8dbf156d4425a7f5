# docs/operations.md says what each alert means, and what to do.
groups:
  - name: tenon
    rules:
      - alert: TenonRunsNotStarting
        expr: max by (namespace) (tenon_run_queue_age_seconds{waits_for="worker"}) > 30
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Runs that could start have waited over 30 s for a worker.
      - alert: TenonNoWorkers
        expr: absent(tenon_runs_active)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No session replica is being scraped.
      - alert: TenonServerErrors
        expr: |
          sum by (namespace) (rate(tenon_http_requests_total{status=~"500|503"}[5m]))
            / sum by (namespace) (rate(tenon_http_requests_total[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of requests get a 500 or 503.
      - alert: TenonRunsFailingInternally
        expr: sum by (namespace) (increase(tenon_runs_ended_total{error="internal"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Runs have failed for a fault of Tenon's own.
      - alert: TenonWorkersDying
        expr: sum by (namespace) (increase(tenon_run_recoveries_total[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Runs keep losing their workers.
      - alert: TenonProviderFailing
        expr: |
          sum by (namespace, provider) (rate(tenon_model_requests_total{outcome="failed"}[10m]))
            / sum by (namespace, provider) (rate(tenon_model_requests_total[10m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of the requests to {{ $labels.provider }} fail.
      - alert: TenonSchedulesLate
        expr: |
          histogram_quantile(0.99, sum by (namespace, le) (rate(tenon_schedule_lateness_seconds_bucket[10m]))) > 30
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Schedules start over 30 s late.
      - alert: TenonToolOutcomesUnknown
        expr: sum by (namespace) (increase(tenon_tool_calls_total{status="unknown"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Tool calls were interrupted, and nobody knows whether they took effect.
      - alert: TenonProcessSaturated
        expr: rate(tenon_event_loop_busy_seconds_total[5m]) > 0.85
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} uses nearly all of its one thread.'
