# For promtool. The series are as Prometheus stores them after a scrape.
rule_files: [../../dist/monitoring/alerts.yml]
tests:
  - name: only the table that is set aside is named, with its lag, until it has caught up
    interval: 1m
    input_series:
      - series: lockstep_table_set_aside{job="lockstep",instance="a",pipeline="shop",table="app.t",cause="denied",fix="Give it."}
        values: 1 1 1 1 1 stale
      - series: lockstep_table_lag_seconds{job="lockstep",instance="a",pipeline="shop",table="app.t"}
        values: 60+60x6
      - series: lockstep_table_lag_seconds{job="lockstep",instance="a",pipeline="shop",table="app.copied"}
        values: 60+60x6
      - series: lockstep_table_lag_seconds{job="lockstep",instance="b",pipeline="other",table="app.t"}
        values: 60+60x6
    alert_rule_test:
      - {eval_time: 1m, alertname: LockstepTableSetAside}
      - eval_time: 4m
        alertname: LockstepTableSetAside
        exp_alerts:
          - exp_labels: {severity: critical, job: lockstep, instance: a, pipeline: shop, table: app.t, cause: denied, fix: Give it.}
            exp_annotations:
              summary: app.t of shop is set aside (denied), and 5m 0s behind.
              description: Give it. 'lockstep status' has the full message. The table then catches up by itself.
      - {eval_time: 6m, alertname: LockstepTableSetAside}
  - name: a backfill that finds every row equal is not stalled
    interval: 1m
    input_series:
      - {series: 'lockstep_debts{instance="a",pipeline="comparing"}', values: 1+0x40}
      - {series: 'lockstep_rows_total{instance="a",pipeline="comparing",path="copy"}', values: 5+0x40}
      - {series: 'lockstep_unchanged_rows_total{instance="a",pipeline="comparing"}', values: 0+1000x40}
      - {series: 'lockstep_debts{instance="b",pipeline="stuck"}', values: 1+0x40}
      - {series: 'lockstep_rows_total{instance="b",pipeline="stuck",path="copy"}', values: 5+0x40}
      - {series: 'lockstep_unchanged_rows_total{instance="b",pipeline="stuck"}', values: 5+0x40}
    alert_rule_test:
      - eval_time: 40m
        alertname: LockstepCopyStalled
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, pipeline: stuck}
            exp_annotations: {summary: stuck has a backfill that makes no progress.}
