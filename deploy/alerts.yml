# Prometheus's alert rules for kconv's workers; see docs/reference/monitoring.md.
# KconvWorkerDown expects the scrape job to be named `kconv`.
groups:
  - name: kconv
    rules:
      - alert: KconvWorkerDown
        expr: up{job="kconv"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The worker {{ $labels.instance }} does not answer"

      - alert: KconvWorkerNotReady
        expr: kconv_worker_ready == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The worker {{ $labels.instance }} is not in its group, and runs no tasks"

      - alert: KconvConnectorFailed
        expr: kconv_connector_state{state="failed"} == 1
        labels:
          severity: critical
        annotations:
          summary: "The connector {{ $labels.connector }} has failed"

      - alert: KconvTaskFailed
        expr: kconv_task_state{state="failed"} == 1
        labels:
          severity: critical
        annotations:
          summary: "Task {{ $labels.task }} of {{ $labels.connector }} has failed"

      - alert: KconvTaskRetrying
        expr: kconv_task_retrying_seconds > 300
        labels:
          severity: critical
        annotations:
          summary: "Task {{ $labels.task }} of {{ $labels.connector }} has been retrying for {{ $value | humanizeDuration }}"

      # `for` lets a sink that was idle take its first record.
      - alert: KconvSinkStuck
        expr: |
          sum without (topic, partition) (kconv_task_lag_records) > 0
          and kconv_task_seconds_since_last_record > 180
          and ignoring (state) kconv_task_state{state="running"} == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Task {{ $labels.task }} of {{ $labels.connector }} is {{ $value }} records behind, and takes none"

      - alert: KconvSinkFallingBehind
        expr: |
          kconv_task_lag_records > 10000
          and deriv(kconv_task_lag_records[10m]) > 0
          and ignoring (state, topic, partition) kconv_task_state{state="running"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The lag of {{ $labels.connector }} in partition {{ $labels.partition }} of {{ $labels.topic }} keeps growing"

      # The delay is that of the latest record, so it says nothing of a source that has gone quiet.
      - alert: KconvSourceDelayed
        expr: kconv_task_source_delay_seconds > 300 and kconv_task_seconds_since_last_record < 60
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Task {{ $labels.task }} of {{ $labels.connector }} is {{ $value | humanizeDuration }} behind its source"

      - alert: KconvCommitsFailing
        expr: increase(kconv_task_failed_commits_total[5m]) > 0 and kconv_task_seconds_since_last_commit > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Task {{ $labels.task }} of {{ $labels.connector }} cannot store its offsets"

      - alert: KconvRecordsSkipped
        expr: increase(kconv_task_records_skipped_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Task {{ $labels.task }} of {{ $labels.connector }} skips bad records"

      - alert: KconvRegistryUnavailable
        expr: increase(kconv_registry_requests_total{outcome="unavailable"}[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The worker {{ $labels.instance }} cannot reach a schema registry"
