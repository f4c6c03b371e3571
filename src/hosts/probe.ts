import { randomBytes } from 'node:crypto';
import { definePlugin } from '../hooks/plugin.js';

/** The session and the rule that mark a probe in the audit. */
const PROBE_SESSION = 'hookgate-doctor';
export const PROBE_RULE = 'doctor_probe';
const PROBE_COMMAND = /^echo hookgate-doctor-probe ([0-9a-f]{16})$/;

/** A harmless shell call that the gateway refuses under any policy. */
export interface ProbeCall {
  taskId: string;
  command: string;
  /** What the gateway's refusal says, and no other. */
  expected: string;
}

const reasonFor = (nonce: string) => `Probe ${nonce} from hookgate doctor, not an agent's call`;

/** A dead gateway also leads to a refusal, so only one that repeats the nonce proves anything. */
export function createProbe(): ProbeCall {
  const nonce = randomBytes(8).toString('hex');
  return {
    taskId: PROBE_SESSION,
    command: `echo hookgate-doctor-probe ${nonce}`,
    expected: reasonFor(nonce),
  };
}

export const probePlugin = definePlugin({
  id: 'doctor-probe',
  failureMode: 'closed',
  setup({ hooks }) {
    hooks.on('tool.execute.before', ({ taskId }, _output, { action, findings }) => {
      const nonce =
        taskId === PROBE_SESSION && action?.tool === 'shell' && PROBE_COMMAND.exec(action.command)?.[1];
      if (nonce) findings.push({ rule: PROBE_RULE, effect: 'deny', reason: reasonFor(nonce) });
    });
  },
});
