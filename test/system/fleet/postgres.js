import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { programPath } from '../programs.js';

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** PostgreSQL refuses to run as root. */
function account() {
  if (process.getuid() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

export async function query(url, text, values) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** A server of its own on loopback, with PostgreSQL's default settings. The caller ends it with `remove`. */
export async function startPostgres() {
  const program = programPath('postgres');
  const directory = mkdtempSync(join(tmpdir(), 'hookgate-postgres-'));
  const options = { ...account(), cwd: directory, env: {} };
  if (options.uid) chownSync(directory, options.uid, options.gid);
  const initialise = [
    '-D',
    directory,
    '-U',
    'hookgate',
    '-A',
    'trust',
    '-E',
    'UTF8',
    '--no-locale',
    '--no-sync',
  ];
  execFileSync(join(dirname(program), 'initdb'), initialise, options);

  const port = await freePort();
  const urlOf = (name) => `postgres://hookgate@127.0.0.1:${port}/${name}`;
  let server;
  let ended;
  let databases = 0;

  async function start() {
    let output = '';
    const args = ['-D', directory, '-p', String(port), '-h', '127.0.0.1', '-k', ''];
    server = spawn(program, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    server.stderr.on('data', (text) => (output = `${output}${text}`.slice(-2000)));
    // Its processes share the pipe, so this is when the last of them has gone.
    ended = once(server, 'close');
    while (!(await query(urlOf('postgres'), 'SELECT 1').catch(() => false))) {
      if (server.exitCode !== null) throw new Error(`PostgreSQL did not start: ${output}`);
      await sleep(100);
    }
  }

  await start();
  return {
    start,
    pid: () => server.pid,
    async createDatabase(settings = '') {
      const name = `test_${++databases}`;
      await query(urlOf('postgres'), `CREATE DATABASE ${name} ${settings}`);
      return urlOf(name);
    },
    /** The server and its children, with no chance to write anything. */
    async kill() {
      const { pid } = server;
      server.kill('SIGSTOP');
      const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
      for (const child of children) process.kill(Number(child), 'SIGKILL');
      server.kill('SIGKILL');
      await ended;
      // Until they are reaped, PostgreSQL takes the children for users of its memory.
      await sleep(200);
    },
    async remove() {
      server.kill('SIGQUIT');
      await ended;
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
