groups:
  - name: hookgate
    rules:
      - alert: HookgateDown
        expr: up{job="hookgate"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The gateway does not answer, so its agents' calls are refused.
          runbook: docs/metrics.md#hookgatedown
      - alert: HookgateAuditWritesFailing
        expr: increase(hookgate_audit_write_failures_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: The audit cannot be written, so calls are refused.
          runbook: docs/metrics.md#hookgateauditwritesfailing
      - alert: HookgatePolicyReloadFailed
        expr: hookgate_policy_broken == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: An edit of the policy does not load. The last good policy is in force.
          runbook: docs/metrics.md#hookgatepolicyreloadfailed
      - alert: HookgateBreakGlassOpen
        expr: max_over_time(hookgate_break_glass_open[15m]) == 1
        labels:
          severity: critical
        annotations:
          summary: Break-glass has set the policy aside.
          runbook: docs/metrics.md#hookgatebreakglassopen
      - alert: HookgateFleetPolicyMissing
        expr: hookgate_fleet_policy_missing == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The stored fleet policy is gone or damaged, so calls are refused.
          runbook: docs/metrics.md#hookgatefleetpolicymissing
      - alert: HookgateFleetReleaseRefused
        expr: increase(hookgate_fleet_policy_refusals_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: A release from the hub was refused. The last good one is in force.
          runbook: docs/metrics.md#hookgatefleetreleaserefused
      - alert: HookgateRefusedCallRan
        expr: sum by (job, instance) (increase(hookgate_enforcement_gaps_total{gap="refused_call_ran"}[15m])) > 0
        labels:
          severity: critical
        annotations:
          summary: A host ran a call that Hookgate had refused.
          runbook: docs/metrics.md#hookgaterefusedcallran
      - alert: HookgateEnforcementGap
        expr: sum by (job, instance) (increase(hookgate_enforcement_gaps_total{gap!="refused_call_ran"}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A host ran a call that was not judged, or with other arguments.
          runbook: docs/metrics.md#hookgateenforcementgap
      # Summed first, because a kind's series starts at 1, and increase() would miss that first secret.
      - alert: HookgateSecretExposed
        expr: increase((sum by (job, instance) (hookgate_secrets_exposed_total))[15m:15s]) > 0
        labels:
          severity: critical
        annotations:
          summary: A model read a secret that could not be withheld.
          runbook: docs/metrics.md#hookgatesecretexposed
      - alert: HookgateDiskLow
        expr: hookgate_audit_disk_low == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The audit's disk is nearly full. A full disk refuses every call.
          runbook: docs/metrics.md#hookgatedisklow
      - alert: HookgateDenialSurge
        expr: |
          sum by (job, instance) (increase(hookgate_verdicts_total{effect="deny"}[10m])) > 20
          and
          sum by (job, instance) (rate(hookgate_verdicts_total{effect="deny"}[10m]))
            > 0.1 * sum by (job, instance) (rate(hookgate_verdicts_total{hook="tool.execute.before"}[10m]))
        labels:
          severity: warning
        annotations:
          summary: More than 20 calls, and more than a tenth of all, were refused in 10 minutes.
          runbook: docs/metrics.md#hookgatedenialsurge
      - alert: HookgateForwarderBehind
        expr: |
          hookgate_audit_forward_lag_records > 1000
          or
          hookgate_audit_forward_lag_records > 0 and increase(hookgate_audit_forward_failures_total[5m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Audit records are not reaching their receiver.
          runbook: docs/metrics.md#hookgateforwarderbehind
