// Real sidecars, and what stands between them and their hub.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { openAuditReader } from '../../../src/audit/index.js';
import { encodeKey, newPolicyKey } from '../../../src/fleet/policy/keys.js';
import { signNote } from '../../../src/fleet/policy/notes.js';
import { signBundle } from '../../../src/fleet/policy/signatures.js';
import { digestOf, PATHS } from '../../../src/fleet/protocol.js';
import { revisionOf, unpackBundle } from '../../../src/policy/bundle.js';
import { StateDirectory } from '../../../src/state/directory.js';
import { scratchDirectory } from '../../support/scratch.js';
import { eventually } from './support.js';

/** Gives what a command printed, and fails the test if the command fails. */
export async function succeed(account, ...args) {
  const { code, stdout, stderr } = await account.hookgate(...args);
  if (code !== 0) throw new Error(`hookgate ${args[0]} ended with ${code}: ${stderr}${stdout}`);
  return stdout.trim();
}

/** Takes its targets in turn, whether they live or not. With `mode` set, it answers nothing, or only 502. */
export async function startProxy(targets) {
  const proxy = { served: targets.map(() => 0), held: 0, failed: 0 };
  let turn = 0;
  const server = createServer((incoming, outgoing) => {
    if (proxy.mode === 'hang') return proxy.held++;
    const fail = () => {
      proxy.failed++;
      if (outgoing.headersSent) outgoing.destroy();
      else outgoing.writeHead(502).end();
    };
    if (proxy.mode === 'fail') return fail();
    const index = turn++ % targets.length;
    const { method, headers, url } = incoming;
    const passed = request(targets[index] + url, { method, headers, agent: false }, (reply) => {
      proxy.served[index]++;
      reply.on('error', fail).pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    });
    incoming.pipe(passed.on('error', fail));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}` });
}

/** The gateway's verdict on a command, which is never run. */
export async function verdict(gateway, command, callId) {
  const call = { tool: 'shell', args: { command }, workspace: gateway.project, taskId: 'task', callId };
  const { status, body } = await gateway.post('/v1/calls/before', call);
  if (status !== 200) throw new Error(`The gateway answered ${status}: ${JSON.stringify(body)}`);
  return body.effect;
}

export const fleetOf = async (gateway) => (await gateway.get('/v1/sidecar')).body.fleet;

/** The exact text of a machine's own log. */
export async function localLog({ state }) {
  const reader = await openAuditReader(new StateDirectory(state));
  const log = { logId: (await reader.head()).logId, bodies: [] };
  for await (const batch of reader.batches()) log.bodies.push(...batch.map(({ body }) => body));
  await reader.close();
  return log;
}

export function hubHasAllOf(hub, machine) {
  return eventually(async () => {
    const log = await localLog(machine);
    expect(await hub.bodies(log)).toEqual(log.bodies);
    return log;
  });
}

/** The default pack lets it pass. */
export const FORBIDDEN = 'frobnicate --all';

const rule = (effect) =>
  `commands: [{ name: no_frobnicate, program: frobnicate, effect: ${effect}, reason: No }]`;
const POLICIES = {
  lenient: 'mode: enforce',
  strict: rule('deny'),
  asking: rule('ask'),
  reserving: `${rule('ask')}\nfleet: { reservedApprovals: [no_frobnicate] }`,
};

/** The holder of the policy key. */
export async function publisherFor(hub) {
  const key = newPolicyKey();
  const { fleetId } = await hub.ok(PATHS.releases);
  const notes = [];
  async function release(fields, bundle) {
    const note = { ...fields, v: 1, fleetId, serial: notes.length + 1 };
    notes.push(note);
    await hub.ok(PATHS.releases, { policyKey: encodeKey(key), note: await signNote(note, key), bundle });
  }
  return {
    async publish(name, ring = 'all') {
      const directory = scratchDirectory({ 'policy/policy.yaml': POLICIES[name] });
      const file = join(directory, 'bundle.tar.gz');
      await succeed(hub.account, 'policy', 'build', join(directory, 'policy'), '-o', file);
      const bundle = await signBundle(readFileSync(file), key);
      const revision = revisionOf(await unpackBundle(bundle));
      await release({ ring, revision, digest: digestOf(bundle) }, bundle.toString('base64'));
    },
    promote: () => release({ ...notes.at(-1), ring: 'all' }),
    rollBackTo: (serial) => release({ ...notes[serial - 1], rollbackTo: serial }),
  };
}
