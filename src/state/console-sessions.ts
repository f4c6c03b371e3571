import { hash, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';

const LINK_MS = 5 * 60_000;
const IDLE_SESSION_MS = 12 * 3_600_000;
const KEPT = 100;

/** Secrets are looked up by their hash, so the time that a lookup takes says nothing of them. */
const keyOf = (secret: string) => hash('sha256', secret, 'base64');

/**
 * Who is signed in to the console. A session is a bearer token and not a cookie: browsers send cookies to every
 * port of localhost, and so to any server that an agent starts. Sessions are kept in memory only, so one that
 * reaches whatever takes over the port of a stopped gateway is already worthless.
 */
export class ConsoleSessions {
  readonly #links = new LRUCache<string, string>({ max: KEPT, ttl: LINK_MS });
  readonly #sessions = new LRUCache<string, string>({
    max: KEPT,
    ttl: IDLE_SESSION_MS,
    updateAgeOnGet: true,
  });

  /** The code of a one-time link that signs `name` in. */
  invite(name: string): string {
    const code = randomBytes(32).toString('base64url');
    this.#links.set(keyOf(code), name);
    return code;
  }

  /** Spends a code, and gives the session's token. */
  signIn(code: string): string | undefined {
    const name = this.#links.get(keyOf(code));
    if (name === undefined) return undefined;
    this.#links.delete(keyOf(code));
    // It has an admin token's power, so it has the form by which secret detectors know one.
    const token = `hookgate_admin_${randomBytes(32).toString('hex')}`;
    this.#sessions.set(keyOf(token), name);
    return token;
  }

  nameOf(token: string): string | undefined {
    return this.#sessions.get(keyOf(token));
  }

  signOut(token: string): void {
    this.#sessions.delete(keyOf(token));
  }
}
