# Prometheus alert rules. The first one assumes that the scrape job is named lockstep.
groups:
  - name: lockstep
    rules:
      - alert: LockstepDown
        expr: up{job="lockstep"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Lockstep at {{ $labels.instance }} does not answer. PostgreSQL keeps WAL while it is stopped."
      - alert: LockstepHalted
        expr: lockstep_state{state="halted"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} has halted. 'lockstep status' says why, and the runbook what to do."
      - alert: LockstepTableSetAside
        expr: lockstep_table_lag_seconds * on (instance, pipeline, table) group_left (cause, fix) lockstep_table_set_aside
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.table }} of {{ $labels.pipeline }} is set aside ({{ $labels.cause }}), and {{ $value | humanizeDuration }} behind."
          description: "{{ $labels.fix }} 'lockstep status' has the full message. The table then catches up by itself."
      - alert: LockstepRetrying
        expr: lockstep_state{state="retrying"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} cannot reach the source or ClickHouse."
      - alert: LockstepWithoutOwner
        expr: min by (pipeline) (lockstep_state{state="standby"}) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Every known instance of {{ $labels.pipeline }} is a standby: something else holds its lock."
      - alert: LockstepPaused
        expr: lockstep_state{state="paused"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} has been paused for an hour."
      - alert: LockstepLagging
        expr: lockstep_lag_seconds > 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} is {{ $value | humanizeDuration }} behind its source."
      - alert: LockstepRetainsLog
        expr: lockstep_retained_log_bytes > 10 * 1024 ^ 3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The source must keep {{ $value | humanize1024 }}B of log for {{ $labels.pipeline }}."
      - alert: LockstepCopyStalled
        expr: >-
          lockstep_debts > 0
          and on (instance, pipeline) rate(lockstep_rows_total{path="copy"}[15m]) == 0
          and on (instance, pipeline) rate(lockstep_unchanged_rows_total[15m]) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} has a backfill that makes no progress."
      - alert: LockstepReplicaDiffers
        expr: lockstep_verify_differences > 0
        labels: {severity: critical}
        annotations:
          summary: "Verification found {{ $value }} differences in {{ $labels.pipeline }}. Run 'lockstep repair'."
      - alert: LockstepClampsValues
        expr: increase(lockstep_clamped_values_total[1h]) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.pipeline }} changed values to fit their columns (on.unfit.value: nearest)."
