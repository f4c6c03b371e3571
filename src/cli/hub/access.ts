import type { Command } from 'commander';
import { HookgateError } from '../../errors.js';
import { ownUser } from '../../support/own-user.js';
import { HUB_ADDRESS_FILE } from '../../fleet/hub/address.js';
import { readEnrolment } from '../../fleet/sidecar/enrolment.js';
import type { HubExchange } from '../../server/hub/route.js';
import { hasDatabaseFlag, type HubOptions } from './option.js';
import { stateOf } from '../state-option.js';

const GET_A_TOKEN = 'An administrator makes one with `hookgate hub token create NAME`.';

/** One of the fleet's routes. With a `body` it is a POST. */
export interface HubRequest {
  path: string;
  id?: string;
  body?: object;
  query?: Record<string, string>;
}

/** A gateway, or a hub's `/console`, answers that it has no such route. */
export const notAHub = (url: string) =>
  new HookgateError(
    'not_found',
    `${url} is not a hub's address. Use the one that \`hookgate hub\` prints as it starts, or its proxy's.`,
  );

async function overHttp(command: Command, { path, id = '', body, query }: HubRequest) {
  const { url, token } = findHub(command);
  const { callHub } = await import('../../fleet/hub-call.js');
  const search = query ? `?${new URLSearchParams(query).toString()}` : '';
  try {
    return await callHub(url, token, path.replace(':id', encodeURIComponent(id)) + search, body);
  } catch (error) {
    const code = error instanceof HookgateError && error.code;
    if (code === 'not_found' && !body) throw notAHub(url);
    if (code !== 'unauthorized') throw error;
    const source = process.env.HOOKGATE_HUB_TOKEN
      ? 'HOOKGATE_HUB_TOKEN'
      : stateOf(command).file('admin.token');
    throw new HookgateError(code, `The token in ${source} is unknown to ${url}, or revoked. ${GET_A_TOKEN}`);
  }
}

/** Runs the route here. Whoever can write to the database is an administrator already. */
async function onDatabase(url: string, { path, id, body, query = {} }: HubRequest) {
  const [{ openDatabase }, { fleetRoutes }, { validate }] = await Promise.all([
    import('../../fleet/hub/database.js'),
    import('../../server/hub/fleet-routes.js'),
    import('../../support/validate.js'),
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

/** The hub that `--hub` or the environment names, or else the state directory's, and the token for it. */
export function findHub(command: Command): { url: string; token: string } {
  const { hub } = command.optsWithGlobals<HubOptions>();
  const state = stateOf(command);
  const own = state.read(HUB_ADDRESS_FILE);
  const url =
    typeof hub === 'string' ? hub : process.env.HOOKGATE_HUB_URL || own || (hub && readEnrolment(state)?.hub);
  if (!url)
    throw new HookgateError(
      'unavailable',
      `No hub is running on ${state.path}. Start one with \`hookgate hub --database URL\`, or name another with --hub URL or --state-dir.`,
    );
  // This directory's token is for this directory's hub, and is never sent to another.
  const token = process.env.HOOKGATE_HUB_TOKEN || (url === own && state.read('admin.token'));
  if (!token)
    throw new HookgateError(
      'unauthorized',
      `Put your token for the hub in HOOKGATE_HUB_TOKEN. ${GET_A_TOKEN}`,
    );
  return { url, token: token.trim() };
}

/** A flag comes before the environment, and within each a hub's address before its database. */
export async function askHub<Reply>(command: Command, request: HubRequest): Promise<Reply> {
  const { hub, database } = command.optsWithGlobals<HubOptions>();
  const isDirect = database && !hub && (hasDatabaseFlag(command) || !process.env.HOOKGATE_HUB_URL);
  return (await (isDirect ? onDatabase(database, request) : overHttp(command, request))) as Reply;
}
