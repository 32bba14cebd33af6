# For `promtool test rules`.
rule_files:
  - alerts.yml

tests:
  - name: a worker that is down or not ready
    interval: 1m
    input_series:
      - {series: 'up{job="kconv", instance="a"}', values: 0x10}
      - {series: 'up{job="other", instance="b"}', values: 0x10}
      - {series: 'kconv_worker_ready{instance="c"}', values: 0x10}
      - {series: 'kconv_worker_ready{instance="joining"}', values: 1 1 1 1 0 0 1}
    alert_rule_test:
      - eval_time: 5m
        alertname: KconvWorkerDown
        exp_alerts:
          - exp_labels: {severity: critical, job: kconv, instance: a}
            exp_annotations: {summary: The worker a does not answer}
      - eval_time: 5m
        alertname: KconvWorkerNotReady
        exp_alerts:
          - exp_labels: {severity: critical, instance: c}
            exp_annotations: {summary: "The worker c is not in its group, and runs no tasks"}

  - name: a failure, until it is mended
    interval: 1m
    input_series:
      - {series: 'kconv_connector_state{connector="a", state="failed"}', values: 1 0}
      - {series: 'kconv_task_state{connector="a", task="0", state="failed"}', values: 1 0}
      - {series: 'kconv_task_state{connector="a", task="0", state="running"}', values: 0 1}
    alert_rule_test:
      - eval_time: 0m
        alertname: KconvConnectorFailed
        exp_alerts:
          - exp_labels: {severity: critical, connector: a, state: failed}
            exp_annotations: {summary: The connector a has failed}
      - eval_time: 0m
        alertname: KconvTaskFailed
        exp_alerts:
          - exp_labels: {severity: critical, connector: a, task: "0", state: failed}
            exp_annotations: {summary: Task 0 of a has failed}
      - {eval_time: 1m, alertname: KconvTaskFailed}

  - name: a sink behind a dead registry, beside an idle and a paused one
    interval: 1m
    input_series:
      - {series: 'kconv_registry_requests_total{instance="a", outcome="unavailable"}', values: 0+4x20}
      - {series: 'kconv_registry_requests_total{instance="b", outcome="unavailable"}', values: 0 1x20}
      - {series: 'kconv_task_retrying_seconds{connector="stuck", task="0"}', values: 0+60x20}
      - {series: 'kconv_task_lag_records{connector="stuck", task="0", topic="t", partition="0"}', values: 1000x20}
      - {series: 'kconv_task_lag_records{connector="stuck", task="0", topic="t", partition="1"}', values: 85x20}
      - {series: 'kconv_task_lag_records{connector="idle", task="0", topic="t", partition="0"}', values: 0x20}
      - {series: 'kconv_task_lag_records{connector="paused", task="0", topic="t", partition="0"}', values: 9x20}
      - {series: 'kconv_task_seconds_since_last_record{connector="stuck", task="0"}', values: 0+60x20}
      - {series: 'kconv_task_seconds_since_last_record{connector="idle", task="0"}', values: 0+60x20}
      - {series: 'kconv_task_seconds_since_last_record{connector="paused", task="0"}', values: 0+60x20}
      - {series: 'kconv_task_state{connector="stuck", task="0", state="running"}', values: 1x20}
      - {series: 'kconv_task_state{connector="idle", task="0", state="running"}', values: 1x20}
      - {series: 'kconv_task_state{connector="paused", task="0", state="running"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: KconvSinkStuck}
      - eval_time: 6m
        alertname: KconvSinkStuck
        exp_alerts:
          - exp_labels: {severity: critical, connector: stuck, task: "0"}
            exp_annotations: {summary: "Task 0 of stuck is 1085 records behind, and takes none"}
      - eval_time: 6m
        alertname: KconvTaskRetrying
        exp_alerts:
          - exp_labels: {severity: critical, connector: stuck, task: "0"}
            exp_annotations: {summary: Task 0 of stuck has been retrying for 6m 0s}
      - eval_time: 12m
        alertname: KconvRegistryUnavailable
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, outcome: unavailable}
            exp_annotations: {summary: The worker a cannot reach a schema registry}

  - name: a lag that grows, beside one that shrinks
    interval: 1m
    input_series:
      - {series: 'kconv_task_lag_records{connector="a", task="0", topic="t", partition="0"}', values: 20000+500x20}
      - {series: 'kconv_task_lag_records{connector="a", task="0", topic="t", partition="1"}', values: 90000-500x20}
      - {series: 'kconv_task_state{connector="a", task="0", state="running"}', values: 1x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: KconvSinkFallingBehind
        exp_alerts:
          - exp_labels: {severity: warning, connector: a, task: "0", topic: t, partition: "0"}
            exp_annotations: {summary: The lag of a in partition 0 of t keeps growing}

  - name: a source that is late, skips records and cannot commit, beside a quiet one
    interval: 1m
    input_series:
      - {series: 'kconv_task_source_delay_seconds{connector="late", task="0"}', values: 600x20}
      - {series: 'kconv_task_source_delay_seconds{connector="quiet", task="0"}', values: 600x20}
      - {series: 'kconv_task_seconds_since_last_record{connector="late", task="0"}', values: 0x20}
      - {series: 'kconv_task_seconds_since_last_record{connector="quiet", task="0"}', values: 0+60x20}
      - {series: 'kconv_task_seconds_since_last_commit{connector="late", task="0"}', values: 0+60x20}
      - {series: 'kconv_task_seconds_since_last_commit{connector="quiet", task="0"}', values: 0+60x20}
      - {series: 'kconv_task_failed_commits_total{connector="late", task="0"}', values: 0+1x20}
      - {series: 'kconv_task_failed_commits_total{connector="quiet", task="0"}', values: 0x20}
      - {series: 'kconv_task_records_skipped_total{connector="late", task="0"}', values: 0x9 1x10}
      - {series: 'kconv_task_records_skipped_total{connector="quiet", task="0"}', values: 7x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: KconvSourceDelayed
        exp_alerts:
          - exp_labels: {severity: warning, connector: late, task: "0"}
            exp_annotations: {summary: Task 0 of late is 10m 0s behind its source}
      - eval_time: 15m
        alertname: KconvCommitsFailing
        exp_alerts:
          - exp_labels: {severity: warning, connector: late, task: "0"}
            exp_annotations: {summary: Task 0 of late cannot store its offsets}
      - eval_time: 15m
        alertname: KconvRecordsSkipped
        exp_alerts:
          - exp_labels: {severity: warning, connector: late, task: "0"}
            exp_annotations: {summary: Task 0 of late skips bad records}
