import type { AuditLog, NewRecord } from '../../src/audit/index.js';
import { GAP_EVENT } from '../../src/audit/record.js';
import type { ToolResult } from '../../src/hooks/schemas.js';
import { definePlugin, type Plugin, type Settlement } from '../../src/index.js';
import type { Redactor } from '../../src/secrets/index.js';
import type { ResultRedactor } from '../redact/results.js';
import { argumentsOf } from './describe.js';
import { type Explanation, GapFinder, GAPS, type Gap } from './gaps.js';
import { recordOf } from './record.js';

interface AuditOptions {
  log: AuditLog;
  redactor: Redactor;
  results: ResultRedactor;
  /** Told how long each record took to reach the disk. */
  onWrite?(this: void, seconds: number): void;
  onGap?(this: void, gap: Gap, record: NewRecord): void;
}

function gapEvent(gap: Gap, outcome: NewRecord): NewRecord {
  const { host, user, workspace, taskId, callId, callKey, tool, hostTool, subject } = outcome;
  const call = { host, user, workspace, taskId, callId, callKey, tool, hostTool, subject };
  return { kind: 'event', event: GAP_EVENT, details: { gap }, message: GAPS[gap], ...call };
}

/** Records every verdict and outcome before the host hears of it. It is `closed`: no record, no verdict. */
export function auditPlugin({ log, redactor, results, onWrite, onGap }: AuditOptions): Plugin {
  const gaps = new GapFinder(log);

  async function write(record: NewRecord): Promise<void> {
    const startedAt = performance.now();
    await log.append(record);
    onWrite?.((performance.now() - startedAt) / 1000);
  }

  async function complete(outcome: NewRecord, settlement: Settlement): Promise<Explanation> {
    const { output, context } = settlement;
    if ('result' in output)
      outcome.result = await results.forRecord(output as ToolResult, argumentsOf(settlement));
    return gaps.explain(outcome, context.judged);
  }

  async function writeOutcome(outcome: NewRecord, settlement: Settlement): Promise<void> {
    const { callKey, gap } = await complete(outcome, settlement).catch(async (error: unknown) => {
      // The tool has run, so its outcome is kept even when its result cannot be read or the store searched.
      await write(outcome);
      throw error;
    });
    outcome.callKey = callKey;
    if (!gap) return write(outcome);
    const event = gapEvent(gap, outcome);
    onGap?.(gap, event);
    await Promise.all([write(outcome), write(event)]);
  }

  function observe(settlement: Settlement): Promise<void> | undefined {
    const record = recordOf(settlement, redactor);
    return record && (record.kind === 'outcome' ? writeOutcome(record, settlement) : write(record));
  }

  return definePlugin({ id: 'audit', failureMode: 'closed', setup: ({ hooks }) => hooks.observe(observe) });
}
