import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchMachine } from './cli.js';

/** A real `hookgate serve` on a free port. Pass `machine` to start again on the same state; else see scratchMachine. */
export async function startGateway({ machine, args = [], ...files } = {}) {
  machine ??= scratchMachine(files);
  const { child, output, done } = machine.start('serve', '--port', '0', ...args);
  const url = await new Promise((resolve, reject) => {
    child.stdout.on('data', () => {
      const address = /listening on (\S+)\n/.exec(output.stdout);
      if (address) resolve(address[1]);
    });
    done.then(({ stderr }) => reject(new Error(`The gateway did not start: ${stderr}`)), reject);
  });
  const token = (role) => readFileSync(join(machine.state, `${role}.token`), 'utf8').trim();

  /** Gives `{status, headers, body}`. A `body` that is a string is sent as it is, and `role: null` sends no token. */
  async function request(method, path, { body, role = 'agent', headers } = {}) {
    const response = await fetch(url + path, {
      method,
      headers: { ...(role && { authorization: `Bearer ${token(role)}` }), ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    const isJson = /[/+]json/.test(response.headers.get('content-type'));
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  }
  const get = (path, options) => request('GET', path, { role: 'admin', ...options });

  return {
    ...machine,
    machine,
    url,
    child,
    output,
    token,
    get,
    post: (path, body, options) => request('POST', path, { body, ...options }),
    metrics: async () => (await get('/metrics', { role: null })).body,
    /** Oldest first. */
    records: async (query = '') =>
      (await get(`/v1/audit?limit=1000&${query}`)).body.records.toSorted((a, b) => a.seq - b.seq),
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return done;
    },
  };
}
