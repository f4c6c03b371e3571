import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import * as z from 'zod';
import { auditSettingsSchema } from '../../config/audit-settings.js';
import { gatewayConfigSchema } from '../../config/gateway-config.js';
import { readYamlFile } from '../../config/yaml-file.js';
import { HookgateError, messageOf } from '../../errors.js';
import { HUB_ADDRESS_FILE } from '../../fleet/hub/address.js';
import { openHub } from '../../fleet/hub/index.js';
import { LOOPBACK_ADDRESS } from '../../server/access.js';
import { createHubApp } from '../../server/hub/app.js';
import { listen } from '../../server/listen.js';
import type { StateDirectory } from '../../state/directory.js';

const DEFAULT_PORT = 7718;

export interface HubFlags {
  database?: string;
  port?: number;
  listen?: string;
  tlsCert?: string;
  tlsKey?: string;
  proxy?: string;
  config?: string;
}

const configSchema = z.strictObject({
  logLevel: gatewayConfigSchema('').shape.logLevel,
  audit: auditSettingsSchema.pick({ forward: true }).nullish(),
});

const mistake = (message: string) => new HookgateError('invalid_config', message);

function loadConfig(state: StateDirectory, chosen?: string) {
  const file = chosen ?? state.file('hub.yaml');
  return chosen !== undefined || existsSync(file) ? readYamlFile(file, configSchema) : configSchema.parse({});
}

function loadTls({ tlsCert, tlsKey }: HubFlags) {
  if (!tlsCert && !tlsKey) return undefined;
  if (!tlsCert || !tlsKey) throw mistake('--tls-cert and --tls-key go together.');
  try {
    const tls = { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) };
    createSecureContext(tls);
    return tls;
  } catch (error) {
    throw mistake(`Cannot use ${tlsCert} with ${tlsKey}: ${messageOf(error)}`);
  }
}

function proxyOrigin(url: string): string {
  if (URL.canParse(url) && new URL(url).protocol === 'https:') return new URL(url).origin;
  throw mistake('--proxy is the address that sidecars use, such as https://hub.example.com.');
}

export async function serveHub(state: StateDirectory, flags: HubFlags): Promise<void> {
  const { database, listen: address = '127.0.0.1', port = DEFAULT_PORT } = flags;
  if (!database) throw mistake('Name the database with --database postgres://… or HOOKGATE_DATABASE_URL.');
  const tls = loadTls(flags);
  const proxy = flags.proxy === undefined ? undefined : proxyOrigin(flags.proxy);
  if (!tls && !proxy && address !== 'localhost' && !LOOPBACK_ADDRESS.test(address))
    throw mistake(
      `Tokens and records would reach ${address} in the clear. Give --tls-cert and --tls-key, ` +
        'or name the proxy that ends TLS with --proxy https://….',
    );

  const { logLevel, audit } = loadConfig(state, flags.config);
  const hub = await openHub({ state, database, logLevel, forward: audit?.forward ?? undefined });
  const stopSignal = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
  try {
    const server = await listen(createHubApp(hub, { hasTls: tls !== undefined, proxy }), address, port, tls);
    // A certificate is not made out to the address that is listened on, so with TLS commands need --hub.
    if (tls) state.remove(HUB_ADDRESS_FILE);
    else state.write(HUB_ADDRESS_FILE, server.url);
    console.log(`Hookgate's hub is listening on ${server.url}
Administrator's token: ${state.file('admin.token')}

Next, in another terminal:
  hookgate policy key policy.pem   make the key that signs the policy, BEFORE the first invite
  hookgate hub invite              make an invite
  hookgate console --hub           see the fleet in a browser, at ${proxy ?? server.url}/console

Then, on each machine:
  hookgate enroll ${proxy ?? server.url} INVITE`);

    await stopSignal;
    if (state.read(HUB_ADDRESS_FILE) === server.url) state.remove(HUB_ADDRESS_FILE);
    hub.approvals.stopWaiting();
    await server.close();
  } finally {
    await hub.close();
  }
}
