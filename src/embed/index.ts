/** `hookgate/embed`: the whole pipeline around an agent's own tool functions. */
import { resolve } from 'node:path';
import { Client } from '../client/index.js';
import { RunningGateway } from '../state/running-gateway.js';
import { StateDirectory } from '../state/directory.js';
import { Gate, type Session } from './gate.js';

export { CallRefused, ResultWithheld } from './gate.js';
export type { Gate, Question, Session } from './gate.js';
export type { Explanation } from '../client/index.js';

interface GateOptions extends Session {
  /** Your agent's name in records and rules. */
  host?: string;
  user?: string;
  /** Defaults as for `hookgate serve`. */
  stateDir?: string;
}

export interface InProcessOptions extends GateOptions {
  /** A hookgate.yaml. Defaults to the one in the state directory, if there is one. */
  config?: string;
  /** A policy directory or bundle. */
  policy?: string;
}

export interface SidecarOptions extends GateOptions {
  /** Defaults to that of the gateway that runs on the state directory. */
  url?: string;
  /** Defaults to `agent.token` in the state directory. */
  token?: string;
}

const DEFAULT_HOST = 'embedded';

/** Runs the gateway inside this process, with no port. */
export async function inProcess(options: InProcessOptions = {}): Promise<Gate> {
  const { stateDir, config, policy, host = DEFAULT_HOST, user, ...session } = options;
  // Imported only now, so that the sidecar form never loads the gateway.
  const { openBackend } = await import('./in-process.js');
  const files = { config, policy: policy && resolve(policy) };
  return new Gate(await openBackend(new StateDirectory(stateDir), files, { host, user }), session);
}

/** Uses a running `hookgate serve`. While it does not answer, calls are refused. */
export function sidecar(options: SidecarOptions = {}): Gate {
  const { stateDir, url, token, host = DEFAULT_HOST, user, ...session } = options;
  const state = new StateDirectory(stateDir);
  const address = { url: url ?? new RunningGateway(state).url, token, tokenFile: state.file('agent.token') };
  return new Gate(new Client({ ...address, startCommand: state.startCommand(), host, user }), session);
}
