import { resolve } from 'node:path';
import { loadGatewayConfig } from '../config/gateway-config.js';
import { packageFile } from '../package.js';
import { publishedAddress } from '../state/running-gateway.js';
import { createRedactor, REDACTION_KEY_FILE } from '../secrets/index.js';
import type { StateDirectory } from '../state/directory.js';
import { readOpening } from './break-glass.js';
import { readBundle, type Bundle } from './bundle.js';
import { createJudge, type FleetSide, type Judge } from './judge.js';
import { loadPolicy } from './load.js';

export const STATUS_FILE = 'policy-status.json';

/** The last policy that was activated. It spares the next start, and `check`, from compiling again. */
export const ACTIVE_BUNDLE_FILE = 'policy-active.tar.gz';

/** Where the gateway's policy comes from and how its last load went. */
export interface PolicyStatus {
  v: 1;
  /** The directory or bundle. Absent for the default pack alone. */
  source?: string;
  opa?: string;
  guardPaths: string[];
  revision: string;
  activatedAt: string;
  mode: 'enforce' | 'monitor';
  /** The rules that protect the guard and are in monitor mode or off. */
  unguarded?: string[];
  /** Set while the source is broken and `revision`, the last good policy, stays in force. */
  failure?: { time: string; message: string };
}

/** `undefined` when no gateway has ever run on this state. */
export function readPolicyStatus(state: StateDirectory): PolicyStatus | undefined {
  const text = state.read(STATUS_FILE);
  return text ? (JSON.parse(text) as PolicyStatus) : undefined;
}

/** Only a cache, so a missing or damaged one is no fault. */
export function lastActiveBundle(state: StateDirectory): Promise<Bundle | undefined> {
  return readBundle(state.file(ACTIVE_BUNDLE_FILE)).catch(() => undefined);
}

export interface PolicyChoice {
  policy?: string;
  opa?: string;
}

/** What was chosen, else what the gateway of `state` last ran with, else what its hookgate.yaml says. */
export function policyChoiceOf(state: StateDirectory, chosen: PolicyChoice = {}): PolicyChoice {
  const status = readPolicyStatus(state);
  const config = loadGatewayConfig(state);
  return {
    policy: chosen.policy ?? status?.source ?? config.policy,
    opa: chosen.opa ?? config.opa ?? status?.opa,
  };
}

/** A judge like that of the gateway of `state`, which need not be running. Nothing is written. */
export async function judgeOfState(
  state: StateDirectory,
  chosen?: PolicyChoice,
  fleet?: FleetSide,
): Promise<Judge> {
  const { policy: source, opa } = policyChoiceOf(state, chosen);
  const previous = source === undefined ? undefined : await lastActiveBundle(state);
  const key = state.read(REDACTION_KEY_FILE);
  const guardPaths = readPolicyStatus(state)?.guardPaths ?? [
    state.path,
    packageFile('dist'),
    packageFile('policies'),
  ];
  return createJudge({
    fleet,
    breakGlass: { opening: readOpening(state) },
    guardAddress: () => publishedAddress(state),
    policy: { current: await loadPolicy(source, { opa, previous }) },
    redactor: key ? createRedactor(key) : undefined,
    guardPaths: source === undefined ? guardPaths : [...new Set([...guardPaths, resolve(source)])],
  });
}
