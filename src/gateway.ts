import type { Logger } from 'pino';
import { auditPlugin } from '../plugins/audit/index.js';
import { openApprovals } from '../plugins/approvals/index.js';
import type { ApprovalQueue } from '../plugins/approvals/queue.js';
import { metricsPlugin } from '../plugins/metrics/index.js';
import { measureSidecar } from '../plugins/metrics/sidecar.js';
import { createInstruments, type Instruments } from '../plugins/metrics/instruments.js';
import { policyPlugin } from '../plugins/policy/index.js';
import { redactPlugin } from '../plugins/redact/index.js';
import { ResultRedactor } from '../plugins/redact/results.js';
import { openAuditLog, startUpkeep, type AuditLog } from './audit/index.js';
import { BackgroundVerifier } from './audit/background-verifier.js';
import { Callers, DEFAULT_HOST } from './callers.js';
import type { GatewayConfig } from './config/gateway-config.js';
import { ConsoleSessions } from './state/console-sessions.js';
import { FleetPolicy } from './fleet/policy/index.js';
import { reportFleetPolicy } from './fleet/policy/report.js';
import { lastShipped, Sidecar } from './fleet/sidecar/index.js';
import type { Invitation } from './fleet/sidecar/join.js';
import { CallMemory } from './hooks/call-memory.js';
import type { Caller, CallerClaim } from './hooks/context.js';
import { Pipeline, type ToolCall } from './hooks/pipeline.js';
import { PluginRegistry } from './hooks/registry.js';
import type { Runtime } from './hooks/run.js';
import { SingleHooks } from './hooks/single-hooks.js';
import { HOSTS } from './hosts/index.js';
import { probePlugin } from './hosts/probe.js';
import { skills } from './hosts/skills.js';
import { createToolLookup, createToolResolver, unmappedToolsPlugin } from './hosts/tools.js';
import { createLog } from './log.js';
import { packageFile } from './package.js';
import { loadPlugin } from './plugin-loader/load.js';
import { BreakGlass } from './policy/break-glass.js';
import { createJudge, LivePolicy, PolicyMemory, type Verdict } from './policy/index.js';
import { publishedAddress } from './state/running-gateway.js';
import { createRedactor, REDACTION_KEY_FILE, type Redactor } from './secrets/index.js';
import { lockState } from './state/lock.js';
import type { StateDirectory } from './state/directory.js';
import { UserTokens } from './state/user-tokens.js';

export interface GatewayOptions {
  state: StateDirectory;
  config: GatewayConfig;
  /** Enrols with it before the first call. */
  invitation?: Invitation;
  /** It has no port, so no person can reach it to decide an approval. */
  isEmbedded?: boolean;
}

export interface Gateway extends GatewayOptions {
  log: Logger;
  redactor: Redactor;
  instruments: Instruments;
  audit: AuditLog;
  policy: LivePolicy;
  fleetPolicy: FleetPolicy;
  breakGlass: BreakGlass;
  sidecar: Sidecar;
  approvals: ApprovalQueue;
  verifier: BackgroundVerifier;
  consoleSessions: ConsoleSessions;
  pipeline: Pipeline;
  hooks: SingleHooks;
  userTokens: UserTokens;
  /** `provenUser` is the one that a token proves. It stands whatever the claim says. */
  identify(claim: CallerClaim, provenUser?: string): Caller;
  /** A dry run of the policy alone. */
  check(claim: CallerClaim, call: ToolCall, provenUser?: string): Promise<Verdict>;
  /** Why calls are being refused whatever they are, if they are. */
  obstacle(): string | undefined;
  /** Stops the parts in reverse order, and flushes them. */
  close(): Promise<void>;
}

type Closer = () => unknown;

/** The one place that wires the parts together. */
export async function openGateway(options: GatewayOptions): Promise<Gateway> {
  const closers: Closer[] = [];
  const close = async () => {
    // A part that cannot save must not keep the audit from closing, or the lock from being released.
    const failures: unknown[] = [];
    for (const closer of closers.splice(0).toReversed())
      await (async () => closer())().catch((error: unknown) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  };
  try {
    return { ...options, ...(await openParts(options, (closer) => closers.push(closer))), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function openParts(
  { state, config, invitation, isEmbedded }: GatewayOptions,
  onClose: (closer: Closer) => void,
): Promise<Omit<Gateway, keyof GatewayOptions | 'close'>> {
  state.prepare();
  onClose(lockState(state));
  const redactionKey = state.secret(REDACTION_KEY_FILE);
  const redactor = createRedactor(redactionKey);
  const results = new ResultRedactor(redactor, redactionKey);
  onClose(() => results.stopThreads());
  const log = createLog(config.logLevel, redactor);
  const instruments = createInstruments();
  const operatorPlugins = config.plugins ?? [];

  const audit = await openAuditLog({
    state,
    redactor,
    onFailure(error, records) {
      instruments.auditWriteFailures.inc(records);
      log.error(error.message);
    },
  });
  onClose(() => audit.close());
  const upkeep = await startUpkeep({
    log: audit,
    state,
    settings: config.audit ?? {},
    lastShipped: () => lastShipped({ state, audit }),
    warn: (message) => log.warn(message),
    onForwardFailure: () => instruments.auditForwardFailures.inc(),
    onMeasure({ freeBytes, isLow }) {
      instruments.auditDiskFree.set(freeBytes);
      instruments.auditDiskLow.set(Number(isLow));
    },
  });
  onClose(() => upkeep.close());
  Object.assign(instruments.auditForwardLag, {
    collect: () => instruments.auditForwardLag.set(upkeep.forwardLag()),
  });

  const guardPaths = [
    state.path,
    config.file,
    ...[config.policy, config.opa].filter((path) => path !== undefined),
    packageFile('dist'),
    packageFile('policies'),
    ...operatorPlugins.map(({ path }) => path),
  ];
  const policy = await LivePolicy.start({
    state,
    source: config.policy,
    opa: config.opa,
    guardPaths,
    async onActivate(activation) {
      await audit.event('policy.activated', activation, { policyRevision: activation.revision });
      instruments.policyInfo.reset();
      instruments.policyInfo.set({ revision: activation.revision }, 1);
      log.info(activation, 'policy activated');
    },
    onFailure(message) {
      instruments.policyBroken.set(message ? 1 : 0);
      if (message)
        log.error({ problem: message }, 'policy edit refused: the last good policy stays in force');
      else log.info('policy loads again');
    },
  });
  onClose(() => policy.close());
  const fleetPolicy = await FleetPolicy.open(state, reportFleetPolicy(audit, instruments, log));
  onClose(() => fleetPolicy.close());
  const breakGlass = await BreakGlass.start({
    state,
    fleet: fleetPolicy,
    record: (event, details) => audit.event(event, details),
    onChange(opening) {
      instruments.breakGlassOpen.set(opening ? 1 : 0);
      log.warn({ ...opening }, opening ? 'break-glass opened' : 'break-glass closed');
    },
  });
  onClose(() => breakGlass.stop());
  const sidecar = await Sidecar.start(
    { state, audit, log, redactor, policy: fleetPolicy, localRevision: () => policy.current.revision },
    invitation,
  );
  onClose(() => sidecar.close());
  measureSidecar(instruments, sidecar);
  const memory = new PolicyMemory(state);
  onClose(() => memory.close());
  const judge = await createJudge({
    policy,
    fleet: fleetPolicy,
    breakGlass,
    redactor,
    guardPaths,
    guardAddress: () => publishedAddress(state),
    memory,
  });
  const approvals = openApprovals({
    state,
    redactor,
    instruments,
    log,
    append: (record) => audit.append(record),
    webhook: config.approvals?.webhook,
    isEmbedded,
  });
  onClose(approvals.close);
  const verifier = new BackgroundVerifier(state);
  onClose(() => verifier.close());

  const registry = new PluginRegistry((plugin, err) => log.error({ plugin, err }, 'plugin cleanup failed'));
  onClose(() => registry.dispose());
  for (const { path, options } of operatorPlugins)
    await loadPlugin(registry, path, {
      options,
      configDir: state.path,
      interruptAfterMs: config.callbackDeadlineMs,
    });
  // After the operator's own, so that they judge and record what will really happen.
  const builtInPlugins = [
    probePlugin,
    policyPlugin({ judge }),
    unmappedToolsPlugin(config.tools ?? {}),
    approvals.plugin,
    redactPlugin(redactor, results, createToolLookup(config.tools ?? {})),
    auditPlugin({
      log: audit,
      redactor,
      results,
      deadlineMs: config.callbackDeadlineMs,
      onWrite: (seconds) => instruments.auditWriteSeconds.observe(seconds),
      onGap(gap, { host, callKey, message }) {
        instruments.enforcementGaps.inc({ gap });
        log.warn({ gap, host, callKey }, message);
      },
    }),
    metricsPlugin({ instruments, knownHosts: [...HOSTS.map(({ name }) => name), DEFAULT_HOST] }),
  ];
  for (const plugin of builtInPlugins) await registry.activate(plugin);

  const runtime: Runtime = {
    registry,
    callbackDeadlineMs: config.callbackDeadlineMs,
    redact: redactor.text,
    onFailure: (failure) => log.error(failure, 'plugin failed'),
  };
  const calls = new CallMemory();
  const callers = new Callers(memory);
  const resolveTool = createToolResolver(config.tools ?? {});

  return {
    log,
    redactor,
    instruments,
    audit,
    policy,
    fleetPolicy,
    breakGlass,
    sidecar,
    approvals: approvals.queue,
    pipeline: new Pipeline(runtime, calls, resolveTool, skills),
    verifier,
    consoleSessions: new ConsoleSessions(),
    hooks: new SingleHooks(runtime, calls, resolveTool),
    userTokens: new UserTokens(state, (event, details) => audit.event(event, details)),
    identify: (claim, provenUser) => callers.identify(claim, provenUser),
    check: (claim, { tool, args }, provenUser) =>
      judge.action(
        resolveTool(claim.host, tool, args),
        callers.identify({ ...claim, taskId: undefined }, provenUser),
      ),
    obstacle: () => audit.obstacle ?? fleetPolicy.obstacle,
  };
}
