import type { z } from 'zod';
import type { Caller, CallerClaim } from '../hooks/context.js';
import type { Pipeline } from '../hooks/pipeline.js';
import type { Connection, Machine } from './connection.js';
import type { FileEdit } from './file-edits.js';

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

export interface Host {
  name: string;
  title: string;
  /** For a host that posts its own hook payloads, to `/v1/hosts/{name}`. */
  adapter?: Adapter;
  connect(connection: Connection): Plan | Promise<Plan>;
  /** Works with the gateway down. */
  disconnect(machine: Machine): Plan | Promise<Plan>;
}
