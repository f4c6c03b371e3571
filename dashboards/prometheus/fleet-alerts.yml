# The fleet's gauges are the same on every replica, so each rule takes their maximum.
groups:
  - name: hookgate-fleet
    rules:
      - alert: HookgateHubDown
        expr: max by (job) (up{job="hookgate-hub"}) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No replica of the hub answers, so reserved calls are refused and records wait on machines.
          runbook: docs/metrics.md#hookgatehubdown
      - alert: HookgateHubDatabaseDown
        expr: min by (job) (hookgate_hub_database_up) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A replica of the hub cannot use its database.
          runbook: docs/metrics.md#hookgatehubdatabasedown
      - alert: HookgateFleetLogAlert
        expr: sum by (job) (max by (job, kind) (hookgate_fleet_alerts_open{kind=~"rewritten|cut-short|forked"})) > 0
        labels:
          severity: critical
        annotations:
          summary: A machine's log contradicts what it sent before.
          runbook: docs/metrics.md#hookgatefleetlogalert
      - alert: HookgateFleetLogIncomplete
        expr: sum by (job) (max by (job, kind) (hookgate_fleet_alerts_open{kind=~"replaced|gap"})) > 0
        labels:
          severity: warning
        annotations:
          summary: Some of a machine's records will never reach the hub.
          runbook: docs/metrics.md#hookgatefleetlogincomplete
      - alert: HookgateFleetUnhooked
        expr: max by (job) (hookgate_fleet_machines_marked{mark="unhooked"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A machine has no agent host that Hookgate guards, or one that is not enforcing.
          runbook: docs/metrics.md#hookgatefleetunhooked
      - alert: HookgateFleetMachineLeft
        expr: max by (job) (hookgate_fleet_machines_marked{mark="left"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A machine has left the fleet, and no longer enforces its policy.
          runbook: docs/metrics.md#hookgatefleetmachineleft
      - alert: HookgateFleetStale
        expr: |
          max by (job) (hookgate_fleet_machines_marked{mark="stale"})
            > max by (job) (hookgate_fleet_machines_marked{mark="silent"})
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A machine that is in contact does not run the release of its ring.
          runbook: docs/metrics.md#hookgatefleetstale
      - alert: HookgateFleetSilent
        expr: |
          max by (job) (hookgate_fleet_machines_marked{mark="silent"})
            > 0.9 * max by (job) (hookgate_fleet_machines{status="active"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: More than nine in ten machines are not reaching the hub.
          runbook: docs/metrics.md#hookgatefleetsilent
      - alert: HookgateFleetBacklog
        expr: max by (job) (hookgate_fleet_backlog_records) > 100000
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Machines write records faster than the hub takes them.
          runbook: docs/metrics.md#hookgatefleetbacklog
      - alert: HookgateFleetIndexBehind
        expr: max by (job) (hookgate_fleet_unindexed_records) > 100000
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The search index is behind, so searches are slow.
          runbook: docs/metrics.md#hookgatefleetindexbehind
      - alert: HookgateFleetForwarderBehind
        expr: |
          max by (job) (hookgate_fleet_forward_lag_records) > 100000
          or
          max by (job) (hookgate_fleet_forward_lag_records) > 0
            and sum by (job) (increase(hookgate_hub_forward_failures_total[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The fleet's records are not reaching their receiver.
          runbook: docs/metrics.md#hookgatefleetforwarderbehind
      - alert: HookgateFleetApprovalsWaiting
        expr: max by (job) (hookgate_fleet_approvals_pending) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A call waits for one of the hub's administrators.
          runbook: docs/metrics.md#hookgatefleetapprovalswaiting
