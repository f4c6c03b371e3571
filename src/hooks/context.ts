import type { Action } from './action.js';
import type { Effect, Finding } from './finding.js';

/** Who is acting, and where. */
export interface Caller {
  host: string;
  user: string;
  /** Whether a token proves `user`, or the host merely asserted it. */
  userProven: boolean;
  home: string;
  /** Resolves relative paths, and says nothing about what the agent may touch. */
  cwd: string;
  /** Absent when the agent works in the home directory or above it. */
  workspace?: string;
  /** The agent's session. */
  taskId?: string;
  /** Aborts when the caller stops waiting for the answer. It is made on demand, since few calls wait. */
  hangUp?: () => AbortSignal;
  /** Of the key with which the caller can read this call's records. */
  readKeyDigest?: string;
}

/** What a host says about its caller. The gateway supplies the rest. */
export type CallerClaim = Partial<Omit<Caller, 'userProven' | 'hangUp' | 'readKeyDigest'>> & {
  readKey?: string;
};

/** What the gateway knows about a hook's occasion beyond the hook's own input. */
export interface CallDetails {
  /** Whether the host can put an `ask` to its user. */
  canPrompt?: boolean;
  /** On `shell.env`: the host named no variable, so the command may inherit any. */
  environmentUnknown?: boolean;
  /** Joins everything that belongs to one tool call. */
  callKey?: string;
  /** The call's arguments, in the host's spelling. */
  args?: unknown;
  action?: Action;
  /** After a call: how it was judged. Absent when the gateway does not remember judging it. */
  judged?: { effect: Effect; sameAction: boolean };
  /** After a call: its exit code and duration, where the host tells us. */
  exitCode?: number | null;
  durationMs?: number;
  /** After a call: the model gets the result as it is, whatever a plugin does to the output. */
  resultIsFinal?: boolean;
}

export type CallContext = Caller & CallDetails;

export interface PolicyEvaluation {
  revision: string;
  /** Exactly what the policy saw. */
  input: object;
  /** The fleet's policy, and what it saw if that differs. */
  fleet?: { revision: string; input?: object };
  seconds: number;
}

/** What callbacks add. Like the output, it is kept only if the callback succeeds. */
export interface Contributions {
  /** Push a finding to speak as a rule does. It is the only way to say `ask`. */
  findings: Finding[];
  /** Facts for the policy, which reads them as `input.extra`. */
  facts: Record<string, unknown>;
  /** Notes for observers. The audit records them. */
  notes: Record<string, unknown>;
  /** Set by the policy plugin. A call that passes through several hooks at once is evaluated only once. */
  policy?: PolicyEvaluation;
}

/** The third parameter of a callback. */
export type HookContext = Readonly<CallContext> & Contributions;

/**
 * Every context has every field, in one order. On Node 20, adding a field to a spread copy gives each object a
 * shape of its own, which makes all code that reads it several times slower.
 */
export function newContext(caller: Caller, call: CallDetails): HookContext {
  return {
    host: caller.host,
    user: caller.user,
    userProven: caller.userProven,
    home: caller.home,
    cwd: caller.cwd,
    workspace: caller.workspace,
    taskId: caller.taskId,
    hangUp: caller.hangUp,
    readKeyDigest: caller.readKeyDigest,
    canPrompt: call.canPrompt,
    environmentUnknown: call.environmentUnknown,
    callKey: call.callKey,
    args: call.args,
    action: call.action,
    judged: call.judged,
    exitCode: call.exitCode,
    durationMs: call.durationMs,
    resultIsFinal: call.resultIsFinal,
    findings: [],
    facts: {},
    notes: {},
    policy: undefined,
  } satisfies Record<keyof HookContext, unknown>;
}
