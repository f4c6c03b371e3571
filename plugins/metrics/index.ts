import { definePlugin, type Plugin, type Settlement } from '../../src/index.js';
import type { SecretsNote } from '../redact/index.js';
import type { Instruments } from './instruments.js';

interface MetricsOptions {
  instruments: Instruments;
  /** A caller names its own host, so any other name is counted as `other`. */
  knownHosts: readonly string[];
}

/** Counts and times every settled hook. It is `open`: a fault in counting must not stop an agent. */
export function metricsPlugin({ instruments, knownHosts }: MetricsOptions): Plugin {
  function count({ hook, effect, output, context, failures, startedAt }: Settlement): void {
    const host = knownHosts.includes(context.host) ? context.host : 'other';
    if (hook.endsWith('.after'))
      instruments.outcomes.inc({ hook, host, status: 'status' in output ? output.status : 'success' });
    else instruments.verdicts.inc({ hook, host, effect });

    for (const { rule, effect, waiver } of context.findings) {
      if (waiver) instruments.waivedFindings.inc({ rule, waiver: waiver.kind });
      else instruments.findings.inc({ rule, effect });
    }
    for (const failure of failures) {
      instruments.pluginFailures.inc({
        plugin: failure.pluginId,
        hook: failure.hook,
        mode: failure.failureMode,
      });
    }
    const secrets = context.notes.secrets as SecretsNote | undefined;
    for (const { kind } of secrets?.redacted ?? []) instruments.secretsRedacted.inc({ kind });
    for (const { kind } of secrets?.exposed ?? []) instruments.secretsExposed.inc({ kind });
    if (context.policy) instruments.policySeconds.observe(context.policy.seconds);
    instruments.hookSeconds.observe({ hook }, (performance.now() - startedAt) / 1000);
  }

  return definePlugin({ id: 'metrics', failureMode: 'open', setup: ({ hooks }) => hooks.observe(count) });
}
