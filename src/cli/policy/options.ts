import type { Command } from 'commander';
import type { ToolResolver } from '../../hooks/pipeline.js';
import type { Policy } from '../../policy/index.js';
import { lastServeOptions } from '../../service/serve-options.js';
import { stateOf } from '../state-option.js';

export { withOpaOption } from '../opa-option.js';

export async function opaOf(command: Command): Promise<string> {
  const { policyChoiceOf } = await import('../../policy/status.js');
  return policyChoiceOf(stateOf(command), command.opts()).opa ?? 'opa';
}

/** The policy in `source`, or else the one that the gateway last ran with. */
export async function loadChosenPolicy(source: string | undefined, command: Command): Promise<Policy> {
  const { judgeOfState } = await import('../../policy/status.js');
  return (await judgeOfState(stateOf(command), { policy: source, opa: command.opts<{ opa?: string }>().opa }))
    .policy;
}

/** Knows the operator's own tools too, as the gateway does. */
export async function toolResolverOf(command: Command): Promise<ToolResolver> {
  const [{ loadGatewayConfig }, { createToolResolver }] = await Promise.all([
    import('../../config/gateway-config.js'),
    import('../../hosts/tools.js'),
  ]);
  const state = stateOf(command);
  return createToolResolver(loadGatewayConfig(state, lastServeOptions(state).config).tools ?? {});
}
