import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { writeFileSync } from 'atomically';
import envPaths from 'env-paths';
import type * as z from 'zod';
import { HookgateError, messageOf } from '../errors.js';
import { shellQuote } from '../support/shell-quote.js';

export type Role = 'agent' | 'admin';

/** Marks the state directory of an account that uses the machine's shared gateway. */
const LOGIN_FILE = 'login.json';

export const START_SHARED = 'sudo systemctl start hookgate';

const defaultPath = () => envPaths('hookgate', { suffix: '' }).data;

/** The directory that holds a gateway's tokens, keys, audit and address. */
export class StateDirectory {
  readonly path: string;

  constructor(chosen?: string) {
    this.path = resolve(chosen || process.env.HOOKGATE_STATE_DIR || defaultPath());
  }

  file(name: string): string {
    return join(this.path, name);
  }

  /** Where the shared gateway publishes its address, if this account has logged in to one. */
  get sharedDirectory(): string | undefined {
    return (JSON.parse(this.read(LOGIN_FILE) || '{}') as { directory?: string }).directory;
  }

  logIn(directory: string, token: string): void {
    this.prepare();
    this.write('agent.token', token);
    this.write(LOGIN_FILE, JSON.stringify({ v: 1, directory }));
  }

  logOut(): void {
    this.remove('agent.token');
    this.remove(LOGIN_FILE);
  }

  /** For what would start a second gateway beside the shared one. */
  requireOwnGateway(): void {
    if (this.sharedDirectory)
      throw new HookgateError(
        'conflict',
        "This account uses the machine's shared gateway. To run one of your own instead: hookgate logout",
      );
  }

  /** What a user types to get this directory's gateway back. With `~`, it holds for every account alike. */
  startCommand(home = homedir()): string {
    if (this.sharedDirectory) return START_SHARED;
    if (this.path === defaultPath()) return 'hookgate serve';
    const path = this.portablePath(home);
    const word = /^[\w~./-]+$/.test(path) ? path : shellQuote(path).replace(/^'~\//, "~/'");
    return `hookgate serve --state-dir ${word}`;
  }

  /** The path, with `~` for `home`. */
  portablePath(home: string): string {
    return this.path.startsWith(`${home}/`) ? `~${this.path.slice(home.length)}` : this.path;
  }

  /** Creates the directory if need be, and makes it private to its owner. */
  prepare(): void {
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
      chmodSync(this.path, 0o700);
    } catch (cause) {
      throw new HookgateError('unavailable', `Cannot use the state directory: ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  read(name: string): string | undefined {
    return existsSync(this.file(name)) ? readFileSync(this.file(name), 'utf8').trim() : undefined;
  }

  /** `undefined` for a file that is missing. `remedy` tells the operator what to do about one that is damaged. */
  readJson<Value>(name: string, schema: z.ZodType<Value>, remedy: string): Value | undefined {
    const text = this.read(name);
    try {
      return text === undefined ? undefined : schema.parse(JSON.parse(text));
    } catch (cause) {
      const message = `Cannot read ${this.file(name)}: it is damaged, or from a later Hookgate. ${remedy}`;
      throw new HookgateError('unavailable', message, { cause });
    }
  }

  write(name: string, text: string): void {
    try {
      writeFileSync(this.file(name), `${text}\n`, { mode: 0o600 });
    } catch (cause) {
      throw new HookgateError('unavailable', `Cannot write ${this.file(name)}: ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  remove(name: string): void {
    rmSync(this.file(name), { force: true });
  }

  /** The secret kept under `name`, which is made on first use. */
  secret(name: string, create = () => randomBytes(32).toString('base64url')): string {
    const kept = this.read(name);
    if (kept) return kept;
    const created = create();
    this.write(name, created);
    return created;
  }

  /** The prefix lets the secret detector, ours or anyone's, recognise a leaked token. */
  token(role: Role): string {
    return this.secret(`${role}.token`, () => `hookgate_${role}_${randomBytes(32).toString('hex')}`);
  }
}
