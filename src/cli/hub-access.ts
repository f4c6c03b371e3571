import { Option, type Command } from 'commander';
import { HookgateError } from '../errors.js';
import { ownUser } from '../own-user.js';
import { HUB_ADDRESS_FILE } from '../fleet/hub/address.js';
import { readEnrolment } from '../fleet/sidecar/enrolment.js';
import type { HubExchange } from '../server/hub/route.js';
import { stateOf } from './state-option.js';

/** One of the fleet's routes. With a `body` it is a POST. */
export interface HubRequest {
  path: string;
  id?: string;
  body?: object;
  query?: Record<string, string>;
}

/** For a command outside `hookgate hub`. */
export function withHubOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--hub <url>', 'a hub elsewhere, with your token in HOOKGATE_HUB_TOKEN').env(
        'HOOKGATE_HUB_URL',
      ),
    )
    .addOption(new Option('--database <url>', "the hub's PostgreSQL").env('HOOKGATE_DATABASE_URL'));
}

async function overHttp(url: string, token: string, { path, id = '', body, query }: HubRequest) {
  const { callHub } = await import('../fleet/hub-call.js');
  const search = query ? `?${new URLSearchParams(query).toString()}` : '';
  return callHub(url, token, path.replace(':id', encodeURIComponent(id)) + search, body);
}

/** Runs the route here. Whoever can write to the database is an administrator already. */
async function onDatabase(url: string, { path, id, body, query = {} }: HubRequest) {
  const [{ openDatabase }, { fleetRoutes }, { validate }] = await Promise.all([
    import('../fleet/hub/database.js'),
    import('../server/hub/fleet-routes.js'),
    import('../validate.js'),
  ]);
  const route = fleetRoutes.find((each) => each.path === path && each.method === (body ? 'post' : 'get'));
  if (!route) throw new Error(`No route has the path ${path}.`);
  const db = await openDatabase(url);
  try {
    return await route.handle({
      gateway: { db },
      principal: { name: ownUser(), via: 'database' },
      request: { params: { id } },
      body: route.body && validate(route.body, body),
      query: route.query && validate(route.query, query),
    } as unknown as HubExchange<unknown, unknown>);
  } finally {
    await db.destroy();
  }
}

/** The hub that `--hub` names, or else the one that runs on the state directory, and the token for it. */
export function findHub(command: Command): { url: string; token: string } {
  const { hub } = command.optsWithGlobals<{ hub?: string | true }>();
  const state = stateOf(command);
  const own = state.read(HUB_ADDRESS_FILE);
  // `--hub` without an address.
  const url = hub === true ? process.env.HOOKGATE_HUB_URL || own || readEnrolment(state)?.hub : (hub ?? own);
  if (!url)
    throw new HookgateError(
      'unavailable',
      `No hub answers for ${state.path}. Name its --state-dir, its --database, or its address with --hub.`,
    );
  // This directory's token is for this directory's hub, and is never sent to another.
  const token = process.env.HOOKGATE_HUB_TOKEN || (url === own && state.read('admin.token'));
  if (!token) throw new HookgateError('unauthorized', 'Put your token for the hub in HOOKGATE_HUB_TOKEN.');
  return { url, token: token.trim() };
}

/** Finds the hub by `--hub`, else by its database, else by the state directory that it runs on. */
export async function askHub<Reply>(command: Command, request: HubRequest): Promise<Reply> {
  const { hub, database } = command.optsWithGlobals<{ hub?: string | true; database?: string }>();
  if (database && !hub) return (await onDatabase(database, request)) as Reply;
  const { url, token } = findHub(command);
  return (await overHttp(url, token, request)) as Reply;
}
