import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { GAPS } from '../audit/gaps.js';

/** From 100 µs, a usual verdict, to 45 s, the longest wait for an approver. */
const SECONDS_BUCKETS = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10, 45];

export type Instruments = ReturnType<typeof createInstruments>;

/** Every metric that the gateway exports. No label may take its value from an agent's text. */
export function createInstruments() {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry, prefix: 'hookgate_' });

  const definition = <Label extends string>(name: string, help: string, labelNames: Label[]) => ({
    name: `hookgate_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const counter = <Label extends string>(name: string, help: string, ...labels: Label[]) =>
    new Counter(definition(name, help, labels));
  const gauge = <Label extends string>(name: string, help: string, ...labels: Label[]) =>
    new Gauge(definition(name, help, labels));
  const seconds = <Label extends string>(name: string, help: string, ...labels: Label[]) =>
    new Histogram({ ...definition(name, help, labels), buckets: SECONDS_BUCKETS });

  const instruments = {
    registry,
    verdicts: counter('verdicts_total', 'Verdicts given.', 'hook', 'host', 'effect'),
    outcomes: counter('outcomes_total', 'Outcomes that hosts reported.', 'hook', 'host', 'status'),
    findings: counter('findings_total', 'Findings that took effect.', 'rule', 'effect'),
    waivedFindings: counter(
      'waived_findings_total',
      'Findings set aside by monitor mode, an exception or break-glass.',
      'rule',
      'waiver',
    ),
    pluginFailures: counter(
      'plugin_failures_total',
      'Callbacks that threw, ran late or left an invalid output.',
      'plugin',
      'hook',
      'mode',
    ),
    secretsRedacted: counter('secrets_redacted_total', 'Secrets kept from the model.', 'kind'),
    secretsExposed: counter('secrets_exposed_total', 'Secrets in results that could not be changed.', 'kind'),
    approvals: counter(
      'approvals_total',
      'Approvals requested, approved, rejected, revoked or expired.',
      'event',
    ),
    approvalsPending: gauge('approvals_pending', 'Approvals that wait for a person.'),
    approvalSeconds: new Histogram({
      ...definition('approval_decision_seconds', 'Time until a person decided.', []),
      buckets: [5, 15, 45, 120, 300, 900, 3600],
    }),
    approvalWebhookFailures: counter(
      'approval_webhook_failures_total',
      'Announcements that were not delivered.',
    ),
    requestErrors: counter('request_errors_total', 'Requests answered with an error.', 'code'),
    hookSeconds: seconds('hook_duration_seconds', 'Time to settle and record a hook.', 'hook'),
    policySeconds: seconds('policy_duration_seconds', 'Time to describe a call and evaluate the policy.'),
    auditWriteSeconds: seconds('audit_write_duration_seconds', 'Time until a record is on disk.'),
    auditWriteFailures: counter('audit_write_failures_total', 'Records that could not be written.'),
    auditDiskFree: gauge('audit_disk_free_bytes', 'Free space on the disk that holds the audit.'),
    auditDiskLow: gauge('audit_disk_low', '1 while that disk is nearly full.'),
    auditForwardLag: gauge('audit_forward_lag_records', 'Records that the receiver has yet to accept.'),
    auditForwardFailures: counter('audit_forward_failures_total', 'Deliveries that failed.'),
    sidecarBacklog: gauge('sidecar_backlog_records', 'Records that the hub has yet to accept.'),
    sidecarLastContact: gauge(
      'sidecar_last_contact_timestamp_seconds',
      'When the hub last answered, or 0 if it has not since the start.',
    ),
    sidecarState: gauge('sidecar_state', 'How an enrolled machine stands with its hub, always 1.', 'state'),
    enforcementGaps: counter('enforcement_gaps_total', 'Outcomes that contradict their verdict.', 'gap'),
    policyBroken: gauge(
      'policy_broken',
      '1 while an edit of the policy does not load and the last good one is in force.',
    ),
    policyInfo: gauge('policy_info', 'The active policy, always 1.', 'revision'),
    breakGlassOpen: gauge('break_glass_open', '1 while break-glass sets the policy aside.'),
    fleetPolicySerial: gauge('fleet_policy_serial', "The fleet's release that is in force.", 'revision'),
    fleetPolicyMissing: gauge(
      'fleet_policy_missing',
      "1 while calls are refused for want of the fleet's policy.",
    ),
    fleetPolicyRefusals: counter('fleet_policy_refusals_total', 'Releases that were refused.', 'reason'),
    fleetPolicyPolled: gauge(
      'fleet_policy_last_poll_timestamp_seconds',
      'When the hub last answered a poll.',
    ),
  };

  // An alert sees a counter's first step only if its series was there before.
  for (const gap of Object.keys(GAPS)) instruments.enforcementGaps.inc({ gap }, 0);
  instruments.secretsExposed.inc({ kind: 'password' }, 0);
  return instruments;
}
