import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, vi } from 'vitest';
import { canonicalJson } from '../../../src/audit/canonical-json.js';
import * as checkpoints from '../../../src/audit/checkpoint.js';
import * as merkle from '../../../src/audit/merkle.js';
import { PATHS } from '../../../src/fleet/protocol.js';
import { scratchMachine } from '../../support/cli.js';
import { startPostgres } from './postgres.js';
import { simulatedMachines } from './simulated.js';

export const SimulatedMachine = simulatedMachines({ ...checkpoints, ...merkle, canonicalJson });

export const eventually = (check, timeout = 60_000) => vi.waitFor(check, { timeout, interval: 100 });

/** One server for the tests of a file. */
export function usePostgres() {
  const postgres = {};
  beforeAll(async () => void Object.assign(postgres, await startPostgres()));
  afterAll(() => postgres.remove?.());
  return postgres;
}

export function clientOf(url, defaultToken) {
  async function send(path, body, token = defaultToken, headers = {}) {
    const response = await fetch(url + path, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
    const text = await response.text();
    const isJson = /[/+]json/.test(response.headers.get('content-type'));
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  async function ok(...request) {
    const { status, body } = await send(...request);
    if (status !== 200) throw new Error(`${request[0]} answered ${status}: ${JSON.stringify(body)}`);
    return body;
  }

  const invite = async (terms = {}) => (await ok('/v1/fleet/invites', terms)).token;
  return {
    url,
    token: defaultToken,
    send,
    ok,
    invite,
    async enrol(name, terms) {
      const machine = new SimulatedMachine(name);
      const { machineId } = await ok(PATHS.enrol, machine.enrolment(), await invite(terms));
      return Object.assign(machine, { id: machineId });
    },
    /** Until the hub has the whole log. */
    async ship(machine, limit) {
      for (let round = 0; round === 0 || machine.cursor.after !== machine.tree.size; round++) {
        if (round > 200) throw new Error('Shipping does not come to an end.');
        machine.cursor = await ok(PATHS.ship, machine.shipment(limit), machine.token);
      }
    },
    /** The exact text of the hub's copy of a log. */
    bodies: async ({ logId }) => (await ok(`/v1/audit/export?log=${logId}`)).split('\n').slice(0, -1),
    alerts: async ({ logId }) => (await ok(PATHS.fleet)).alerts.filter((alert) => alert.logId === logId),
  };
}

/** `hookgate hub` in a process of its own, which ends with the test. */
export async function startHub(database, { account = scratchMachine(), port = 0, args = [] } = {}) {
  const running = account.start('hub', '--database', database, '--port', String(port), ...args);
  const url = await eventually(() => {
    const [, found] = /listening on (\S+)/.exec(running.output.stdout) ?? [];
    if (!found) throw new Error(`The hub has not started. ${running.output.stderr}`);
    return found;
  });
  const token = readFileSync(join(account.state, 'admin.token'), 'utf8').trim();
  return { ...running, ...clientOf(url, token), account, database };
}
