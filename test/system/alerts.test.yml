# For promtool. In each test the instance "bad" must alert, and "good", a near miss, must not.
rule_files:
  - ../../dashboards/prometheus/alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: up{job="hookgate",instance="bad"}
        values: 1 0x30
      - series: up{job="hookgate",instance="good"}
        values: 1 0 1x29
    alert_rule_test:
      - eval_time: 5m
        alertname: HookgateDown
        exp_alerts:
          - exp_labels:
              severity: critical
              job: hookgate
              instance: bad
            exp_annotations:
              summary: The gateway does not answer, so its agents' calls are refused.
              runbook: docs/metrics.md#hookgatedown
  - interval: 1m
    input_series:
      - series: hookgate_audit_write_failures_total{job="hookgate",instance="bad"}
        values: 0 0 0 1x28
      - series: hookgate_audit_write_failures_total{job="hookgate",instance="good"}
        values: 4x31
    alert_rule_test:
      - eval_time: 5m
        alertname: HookgateAuditWritesFailing
        exp_alerts:
          - exp_labels:
              severity: critical
              job: hookgate
              instance: bad
            exp_annotations:
              summary: The audit cannot be written, so calls are refused.
              runbook: docs/metrics.md#hookgateauditwritesfailing
  - interval: 1m
    input_series:
      - series: hookgate_break_glass_open{job="hookgate",instance="bad"}
        values: 0 1 0x29
      - series: hookgate_break_glass_open{job="hookgate",instance="good"}
        values: 0x31
    alert_rule_test:
      - eval_time: 5m
        alertname: HookgateBreakGlassOpen
        exp_alerts:
          - exp_labels:
              severity: critical
              job: hookgate
              instance: bad
            exp_annotations:
              summary: Break-glass has set the policy aside.
              runbook: docs/metrics.md#hookgatebreakglassopen
  - interval: 1m
    input_series:
      - series: hookgate_fleet_policy_missing{job="hookgate",instance="bad"}
        values: 0 1x30
      - series: hookgate_fleet_policy_missing{job="hookgate",instance="good"}
        values: 0 1 0x29
    alert_rule_test:
      - eval_time: 5m
        alertname: HookgateFleetPolicyMissing
        exp_alerts:
          - exp_labels:
              severity: critical
              job: hookgate
              instance: bad
            exp_annotations:
              summary: The stored fleet policy is gone or damaged, so calls are refused.
              runbook: docs/metrics.md#hookgatefleetpolicymissing
  - interval: 1m
    input_series:
      - series: hookgate_fleet_policy_refusals_total{job="hookgate",instance="bad"}
        values: 0 0 1x29
      - series: hookgate_fleet_policy_refusals_total{job="hookgate",instance="good"}
        values: 2x31
    alert_rule_test:
      - eval_time: 5m
        alertname: HookgateFleetReleaseRefused
        exp_alerts:
          - exp_labels:
              severity: warning
              job: hookgate
              instance: bad
            exp_annotations:
              summary: A release from the hub was refused. The last good one is in force.
              runbook: docs/metrics.md#hookgatefleetreleaserefused
  - interval: 1m
    input_series:
      - series: hookgate_policy_broken{job="hookgate",instance="bad"}
        values: 0 1x30
      - series: hookgate_policy_broken{job="hookgate",instance="good"}
        values: 0 1 0x29
    alert_rule_test:
      - eval_time: 5m
        alertname: HookgatePolicyReloadFailed
        exp_alerts:
          - exp_labels:
              severity: warning
              job: hookgate
              instance: bad
            exp_annotations:
              summary: An edit of the policy does not load. The last good policy is in force.
              runbook: docs/metrics.md#hookgatepolicyreloadfailed
  - interval: 1m
    input_series:
      - series: hookgate_enforcement_gaps_total{job="hookgate",instance="bad",gap="refused_call_ran"}
        values: 0 0 1x29
      - series: hookgate_enforcement_gaps_total{job="hookgate",instance="good",gap="refused_call_ran"}
        values: '0x31'
    alert_rule_test:
      - eval_time: 5m
        alertname: HookgateRefusedCallRan
        exp_alerts:
          - exp_labels:
              severity: critical
              job: hookgate
              instance: bad
            exp_annotations:
              summary: A host ran a call that Hookgate had refused.
              runbook: docs/metrics.md#hookgaterefusedcallran
  - interval: 1m
    input_series:
      - series: hookgate_enforcement_gaps_total{job="hookgate",instance="bad",gap="arguments_changed"}
        values: 0 0 1x29
      - series: hookgate_enforcement_gaps_total{job="hookgate",instance="good",gap="arguments_changed"}
        values: '0x31'
    alert_rule_test:
      - eval_time: 5m
        alertname: HookgateEnforcementGap
        exp_alerts:
          - exp_labels:
              severity: warning
              job: hookgate
              instance: bad
            exp_annotations:
              summary: A host ran a call that was not judged, or with other arguments.
              runbook: docs/metrics.md#hookgateenforcementgap
  - interval: 1m
    input_series:
      - series: hookgate_secrets_exposed_total{job="hookgate",instance="bad",kind="password"}
        values: '0x31'
      - series: hookgate_secrets_exposed_total{job="hookgate",instance="good",kind="password"}
        values: '0x31'
      - series: hookgate_secrets_exposed_total{job="hookgate",instance="bad",kind="github-token"}
        values: _ _ 1x29
      - series: hookgate_secrets_exposed_total{job="hookgate",instance="good",kind="github-token"}
        values: 3x31
    alert_rule_test:
      - eval_time: 5m
        alertname: HookgateSecretExposed
        exp_alerts:
          - exp_labels:
              severity: critical
              job: hookgate
              instance: bad
            exp_annotations:
              summary: A model read a secret that could not be withheld.
              runbook: docs/metrics.md#hookgatesecretexposed
  - interval: 1m
    input_series:
      - series: hookgate_audit_disk_low{job="hookgate",instance="bad"}
        values: 1x31
      - series: hookgate_audit_disk_low{job="hookgate",instance="good"}
        values: '0x31'
    alert_rule_test:
      - eval_time: 10m
        alertname: HookgateDiskLow
        exp_alerts:
          - exp_labels:
              severity: warning
              job: hookgate
              instance: bad
            exp_annotations:
              summary: The audit's disk is nearly full. A full disk refuses every call.
              runbook: docs/metrics.md#hookgatedisklow
  - interval: 1m
    input_series:
      - series: hookgate_verdicts_total{job="hookgate",instance="bad",hook="tool.execute.before",effect="deny"}
        values: 0+5x31
      - series: hookgate_verdicts_total{job="hookgate",instance="good",hook="tool.execute.before",effect="deny"}
        values: 0+5x31
      - series: hookgate_verdicts_total{job="hookgate",instance="bad",hook="tool.execute.before",effect="pass"}
        values: 0+10x31
      - series: hookgate_verdicts_total{job="hookgate",instance="good",hook="tool.execute.before",effect="pass"}
        values: 0+500x31
    alert_rule_test:
      - eval_time: 15m
        alertname: HookgateDenialSurge
        exp_alerts:
          - exp_labels:
              severity: warning
              job: hookgate
              instance: bad
            exp_annotations:
              summary: More than 20 calls, and more than a tenth of all, were refused in 10 minutes.
              runbook: docs/metrics.md#hookgatedenialsurge
  - interval: 1m
    input_series:
      - series: hookgate_audit_forward_lag_records{job="hookgate",instance="bad"}
        values: 3x31
      - series: hookgate_audit_forward_lag_records{job="hookgate",instance="good"}
        values: 3x31
      - series: hookgate_audit_forward_failures_total{job="hookgate",instance="bad"}
        values: 0+1x31
      - series: hookgate_audit_forward_failures_total{job="hookgate",instance="good"}
        values: '0x31'
    alert_rule_test:
      - eval_time: 20m
        alertname: HookgateForwarderBehind
        exp_alerts:
          - exp_labels:
              severity: warning
              job: hookgate
              instance: bad
            exp_annotations:
              summary: Audit records are not reaching their receiver.
              runbook: docs/metrics.md#hookgateforwarderbehind
