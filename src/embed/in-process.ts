import { refusalFor, withheldFor, type Call } from '../client/index.js';
import { loadGatewayConfig } from '../config/gateway-config.js';
import { openGateway } from '../gateway.js';
import type { CallerClaim } from '../hooks/context.js';
import type { StateDirectory } from '../state/directory.js';
import type { Backend } from './gate.js';

/** The gateway's pipeline, answering as the client does. */
export async function openBackend(
  state: StateDirectory,
  files: { config?: string; policy?: string },
  claim: CallerClaim,
): Promise<Backend> {
  const config = loadGatewayConfig(state, files.config);
  const policy = files.policy ?? config.policy;
  const gateway = await openGateway({ state, config: { ...config, policy }, isEmbedded: true });
  let closed = false;
  const callerOf = (call: Call) => {
    // Closing removes the plugins, and a pipeline without them would pass everything.
    if (closed) throw new Error('the gate is closed.');
    return gateway.identify({ ...call, ...claim });
  };
  const pending = new Set<Promise<unknown>>();
  const tracked = <Value>(work: () => Promise<Value>) => {
    const promise = (async () => work())().finally(() => pending.delete(promise));
    pending.add(promise);
    return promise;
  };

  return {
    before: (call, options) =>
      tracked(async () => {
        const { effect, message, context, changedArgs } = await gateway.pipeline.before(
          callerOf(call),
          call,
          options,
        );
        const findings = gateway.redactor.value(context.findings);
        return { effect, message, findings, args: structuredClone(changedArgs) };
      }).catch((failure: unknown) => ({ effect: 'deny', message: refusalFor(failure), findings: [] })),

    after: (call, outcome) =>
      tracked(async () => {
        const checked = await gateway.pipeline.after(callerOf(call), call, {
          status: 'success',
          result: '',
          ...outcome,
        });
        // What the pipeline gives is frozen.
        return checked.changed ? structuredClone(checked) : checked;
      }).catch(withheldFor),

    check: (call) =>
      tracked(async () => {
        const { effect, findings, input } = await gateway.check(callerOf(call), call);
        return { effect, findings, input: { ...input } };
      }),

    async close() {
      closed = true;
      await Promise.allSettled(pending);
      await gateway.close();
    },
  };
}
