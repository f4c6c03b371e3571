# For promtool. In each test the job "bad" must alert, and "good", a near miss, must not.
rule_files:
  - ../../../dashboards/prometheus/fleet-alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: up{job="hookgate-hub",instance="a"}
        values: 0x60
      - series: up{job="hookgate-hub",instance="b"}
        values: 1x20 0x40
    alert_rule_test:
      - eval_time: 15m
        alertname: HookgateHubDown
      - eval_time: 40m
        alertname: HookgateHubDown
        exp_alerts:
          - exp_labels: { severity: critical, job: hookgate-hub }
            exp_annotations:
              summary: No replica of the hub answers, so reserved calls are refused and records wait on machines.
              runbook: docs/metrics.md#hookgatehubdown
  - interval: 1m
    input_series:
      - series: hookgate_hub_database_up{job="bad"}
        values: 1 0x60
      - series: hookgate_hub_database_up{job="good"}
        values: 1 0 1x59
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateHubDatabaseDown
        exp_alerts:
          - exp_labels: { severity: critical, job: bad }
            exp_annotations:
              summary: A replica of the hub cannot use its database.
              runbook: docs/metrics.md#hookgatehubdatabasedown
  - interval: 1m
    input_series:
      - series: hookgate_fleet_alerts_open{job="bad",kind="forked"}
        values: 1x60
      - series: hookgate_fleet_alerts_open{job="good",kind="forked"}
        values: 0x60
      - series: hookgate_fleet_alerts_open{job="bad",kind="gap"}
        values: 0x60
      - series: hookgate_fleet_alerts_open{job="good",kind="gap"}
        values: 1x60
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateFleetLogAlert
        exp_alerts:
          - exp_labels: { severity: critical, job: bad }
            exp_annotations:
              summary: A machine's log contradicts what it sent before.
              runbook: docs/metrics.md#hookgatefleetlogalert
  - interval: 1m
    input_series:
      - series: hookgate_fleet_alerts_open{job="bad",kind="gap"}
        values: 1x60
      - series: hookgate_fleet_alerts_open{job="good",kind="gap"}
        values: 0x60
      - series: hookgate_fleet_alerts_open{job="bad",kind="forked"}
        values: 0x60
      - series: hookgate_fleet_alerts_open{job="good",kind="forked"}
        values: 1x60
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateFleetLogIncomplete
        exp_alerts:
          - exp_labels: { severity: warning, job: bad }
            exp_annotations:
              summary: Some of a machine's records will never reach the hub.
              runbook: docs/metrics.md#hookgatefleetlogincomplete
  - interval: 1m
    input_series:
      - series: hookgate_fleet_machines_marked{job="bad",mark="unhooked"}
        values: 1x60
      - series: hookgate_fleet_machines_marked{job="good",mark="unhooked"}
        values: 0x35 1x25
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateFleetUnhooked
        exp_alerts:
          - exp_labels: { severity: warning, job: bad }
            exp_annotations:
              summary: A machine has no agent host that Hookgate guards, or one that is not enforcing.
              runbook: docs/metrics.md#hookgatefleetunhooked
  - interval: 1m
    input_series:
      - series: hookgate_fleet_machines_marked{job="bad",mark="left"}
        values: 1x60
      - series: hookgate_fleet_machines_marked{job="good",mark="left"}
        values: 0x35 1x25
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateFleetMachineLeft
        exp_alerts:
          - exp_labels: { severity: warning, job: bad }
            exp_annotations:
              summary: A machine has left the fleet, and no longer enforces its policy.
              runbook: docs/metrics.md#hookgatefleetmachineleft
  - interval: 1m
    input_series:
      - series: hookgate_fleet_machines_marked{job="bad",mark="stale"}
        values: 3x60
      - series: hookgate_fleet_machines_marked{job="good",mark="stale"}
        values: 3x60
      - series: hookgate_fleet_machines_marked{job="bad",mark="silent"}
        values: 2x60
      - series: hookgate_fleet_machines_marked{job="good",mark="silent"}
        values: 3x60
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateFleetStale
        exp_alerts:
          - exp_labels: { severity: warning, job: bad }
            exp_annotations:
              summary: A machine that is in contact does not run the release of its ring.
              runbook: docs/metrics.md#hookgatefleetstale
  - interval: 1m
    input_series:
      - series: hookgate_fleet_machines_marked{job="bad",mark="silent"}
        values: 95x60
      - series: hookgate_fleet_machines_marked{job="good",mark="silent"}
        values: 80x60
      - series: hookgate_fleet_machines{job="bad",status="active"}
        values: 100x60
      - series: hookgate_fleet_machines{job="good",status="active"}
        values: 100x60
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateFleetSilent
        exp_alerts:
          - exp_labels: { severity: warning, job: bad }
            exp_annotations:
              summary: More than nine in ten machines are not reaching the hub.
              runbook: docs/metrics.md#hookgatefleetsilent
  - interval: 1m
    input_series:
      - series: hookgate_fleet_backlog_records{job="bad"}
        values: 200000x60
      - series: hookgate_fleet_backlog_records{job="good"}
        values: 200000x20 0x40
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateFleetBacklog
        exp_alerts:
          - exp_labels: { severity: warning, job: bad }
            exp_annotations:
              summary: Machines write records faster than the hub takes them.
              runbook: docs/metrics.md#hookgatefleetbacklog
  - interval: 1m
    input_series:
      - series: hookgate_fleet_unindexed_records{job="bad"}
        values: 200000x60
      - series: hookgate_fleet_unindexed_records{job="good"}
        values: 1000x60
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateFleetIndexBehind
        exp_alerts:
          - exp_labels: { severity: warning, job: bad }
            exp_annotations:
              summary: The search index is behind, so searches are slow.
              runbook: docs/metrics.md#hookgatefleetindexbehind
  - interval: 1m
    input_series:
      - series: hookgate_fleet_forward_lag_records{job="bad"}
        values: 50x60
      - series: hookgate_fleet_forward_lag_records{job="good"}
        values: 50x60
      - series: hookgate_hub_forward_failures_total{job="bad"}
        values: 0+1x60
      - series: hookgate_hub_forward_failures_total{job="good"}
        values: 3x60
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateFleetForwarderBehind
        exp_alerts:
          - exp_labels: { severity: warning, job: bad }
            exp_annotations:
              summary: The fleet's records are not reaching their receiver.
              runbook: docs/metrics.md#hookgatefleetforwarderbehind
  - interval: 1m
    input_series:
      - series: hookgate_fleet_approvals_pending{job="bad"}
        values: 1x60
      - series: hookgate_fleet_approvals_pending{job="good"}
        values: 0x35 1x25
    alert_rule_test:
      - eval_time: 40m
        alertname: HookgateFleetApprovalsWaiting
        exp_alerts:
          - exp_labels: { severity: warning, job: bad }
            exp_annotations:
              summary: A call waits for one of the hub's administrators.
              runbook: docs/metrics.md#hookgatefleetapprovalswaiting
