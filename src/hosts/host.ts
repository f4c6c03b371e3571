import type * as z from 'zod';
import type { Caller, CallerClaim } from '../hooks/context.js';
import type { Pipeline } from '../hooks/pipeline.js';
import type { Connection, Machine } from './connection.js';
import type { FileEdit } from './file-edits.js';
import type { ProbeCall } from './probe.js';

/** What an adapter may use. It only translates: the pipeline, facts and policy are shared. */
export interface AdapterGateway {
  pipeline: Pipeline;
  identify(claim: CallerClaim): Caller;
}

export interface Adapter<Payload = unknown> {
  payload: z.ZodType<Payload>;
  answer(payload: Payload, gateway: AdapterGateway): Promise<object>;
}

/** Changes to make to the machine, and what the user should know about them. */
export interface Plan {
  edits: FileEdit[];
  notes: string[];
}

/** Something that keeps a host from enforcing, or could. */
export interface Problem {
  /** With an `error`, calls go unjudged or are all refused. A `warning` is a way in which that could come about. */
  level: 'error' | 'warning';
  problem: string;
  fix: string;
}

export interface Host {
  name: string;
  title: string;
  /** For a host that posts its own hook payloads, to `/v1/hosts/{name}`. */
  adapter?: Adapter;
  /** For a host whose skill tool gives only a name: where it keeps skills. A `*` stands for any one folder. */
  skillFolders?(caller: Caller): string[];
  /** Whether `connect` without a host name should wire this one. */
  isInstalled(machine: Machine): boolean;
  /** Whether our hook or plugin is in the host's settings, working or not. */
  isConnected(machine: Machine): boolean;
  /** Only plans, because it also serves `--dry-run`. Connecting again changes nothing. */
  connect(connection: Connection): Plan | Promise<Plan>;
  /** Works with the gateway down. */
  disconnect(machine: Machine): Plan | Promise<Plan>;
  /**
   * The files that an administrator deploys where users cannot switch them off. They are printed, never written,
   * so they hold no token. A host without such a place gives no files, and says so in a note.
   */
  managed(connection: Connection): Plan | Promise<Plan>;
  /**
   * Sends a shell call through the hook command or plugin as it is installed, and gives the refusal that the model
   * would read, or `undefined` if the call would run. `doctor` judges the answer. Nothing runs the call's command.
   */
  probe(machine: Machine, call: ProbeCall): Promise<string | undefined>;
  /** The host's off switches and stale settings, for a connected host that is started in `machine.cwd`. */
  problems(connection: Connection): Problem[] | Promise<Problem[]>;
}
