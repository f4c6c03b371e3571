import type { AuditLog, NewRecord } from '../../src/audit/index.js';
import { GAP_EVENT } from '../../src/audit/record.js';
import { messageOf } from '../../src/errors.js';
import { withinDeadline } from '../../src/hooks/deadline.js';
import type { ToolResult } from '../../src/hooks/schemas.js';
import { definePlugin, type Plugin, type Settlement } from '../../src/index.js';
import type { Echoes } from '../../src/secrets/echoes.js';
import type { Redactor } from '../../src/secrets/index.js';
import type { ResultRedactor } from '../redact/results.js';
import { GapFinder, GAPS, type Gap } from './gaps.js';
import { recordOf } from './record.js';

interface AuditOptions {
  log: AuditLog;
  redactor: Redactor;
  results: ResultRedactor;
  /** How long the runtime waits for an observer. */
  deadlineMs: number;
  /** Told how long each record took to reach the disk. */
  onWrite?(this: void, seconds: number): void;
  onGap?(this: void, gap: Gap, record: NewRecord): void;
}

/** Of the deadline. The rest is for the write, which must come before the reply. */
const SHARE_FOR_RESULT = 0.8;

function gapEvent(gap: Gap, outcome: NewRecord): NewRecord {
  const { host, user, workspace, taskId, callId, callKey, tool, hostTool, subject } = outcome;
  const call = { host, user, workspace, taskId, callId, callKey, tool, hostTool, subject };
  return { kind: 'event', event: GAP_EVENT, details: { gap }, message: GAPS[gap], ...call };
}

/** Records every verdict and outcome before the host hears of it. It is `closed`: no record, no verdict. */
export function auditPlugin({ log, redactor, results, deadlineMs, onWrite, onGap }: AuditOptions): Plugin {
  const gaps = new GapFinder(log);

  async function write(record: NewRecord): Promise<void> {
    const startedAt = performance.now();
    await log.append(record);
    onWrite?.((performance.now() - startedAt) / 1000);
  }

  async function writeOutcome(
    outcome: NewRecord,
    { hook, output, context }: Settlement,
    echoes?: Echoes,
  ): Promise<void> {
    const errors: unknown[] = [];
    // The tool has run, so its outcome is kept even when its result cannot be read or the store searched.
    async function attempt<Value>(work: () => Value | Promise<Value>): Promise<Value | undefined> {
      try {
        return await withinDeadline(work(), Math.round(deadlineMs * SHARE_FOR_RESULT));
      } catch (error) {
        errors.push(error);
        const message = redactor.text(messageOf(error));
        (outcome.failures ??= []).push({ pluginId: 'audit', hook, failureMode: 'closed', message });
        return undefined;
      }
    }
    const [result, explanation] = await Promise.all([
      'result' in output ? attempt(() => results.forRecord(output as ToolResult, echoes)) : undefined,
      attempt(() => gaps.explain(outcome, context.judged)),
    ]);
    outcome.result = result;
    outcome.callKey = explanation?.callKey ?? outcome.callKey;
    const gap = explanation?.gap;
    const event = gap && gapEvent(gap, outcome);
    if (event) onGap?.(gap, event);
    await Promise.all([write(outcome), event && write(event)]);
    if (errors.length > 0) throw errors[0];
  }

  function observe(settlement: Settlement): Promise<void> | undefined {
    const { record, echoes } = recordOf(settlement, redactor) ?? {};
    return record && (record.kind === 'outcome' ? writeOutcome(record, settlement, echoes) : write(record));
  }

  return definePlugin({ id: 'audit', failureMode: 'closed', setup: ({ hooks }) => hooks.observe(observe) });
}
