import { hash, randomBytes } from 'node:crypto';
import * as z from 'zod';
import { HookgateError } from '../errors.js';
import type { StateDirectory } from './directory.js';

const FILE = 'user-tokens.json';

export const USER_TOKEN_PREFIX = 'hookgate_user_';

export const userTokenSchema = z.object({
  id: z.string(),
  user: z.string(),
  issuedAt: z.string(),
  revokedAt: z.string().optional(),
});
const storedSchema = z.object({
  v: z.literal(1),
  tokens: z.array(userTokenSchema.extend({ digest: z.string() })),
});

export type UserToken = z.infer<typeof userTokenSchema>;
type Stored = UserToken & { digest: string };

/** A token is looked up by its hash, so the time that a lookup takes says nothing of it. */
const digestOf = (token: string) => hash('sha256', token);
const withoutDigest = ({ digest: _digest, ...token }: Stored): UserToken => token;

/** Agent tokens that each prove one user. Only their hashes are kept. */
export class UserTokens {
  #byDigest: Map<string, Stored>;

  constructor(
    private readonly state: StateDirectory,
    private readonly record: (event: string, details: object) => Promise<void>,
  ) {
    const stored = state.readJson(FILE, storedSchema, "Deleting it revokes every user's token.");
    this.#byDigest = new Map(stored?.tokens.map((token) => [token.digest, token]));
  }

  userOf(token: string): string | undefined {
    const found = this.#byDigest.get(digestOf(token));
    return found?.revokedAt ? undefined : found?.user;
  }

  list(): UserToken[] {
    return Array.from(this.#byDigest.values(), withoutDigest);
  }

  /** The token works only once its issue is on record. */
  async issue(user: string, by: string): Promise<UserToken & { token: string }> {
    const token = USER_TOKEN_PREFIX + randomBytes(32).toString('hex');
    const issued = { id: randomBytes(6).toString('hex'), user, issuedAt: new Date().toISOString() };
    await this.record('token.issued', { id: issued.id, user, by });
    this.#save([{ ...issued, digest: digestOf(token) }]);
    return { ...issued, token };
  }

  /** Revokes the token with this id, or all of this user's. They stop working before that is recorded. */
  async revoke(idOrUser: string, by: string): Promise<UserToken[]> {
    const revokedAt = new Date().toISOString();
    const revoked = [...this.#byDigest.values()]
      .filter((token) => !token.revokedAt && (token.id === idOrUser || token.user === idOrUser))
      .map((token) => ({ ...token, revokedAt }));
    if (revoked.length === 0)
      throw new HookgateError(
        'not_found',
        'No token in force has that id or user. `hookgate tokens list` shows them.',
      );
    this.#save(revoked);
    await Promise.all(revoked.map(({ id, user }) => this.record('token.revoked', { id, user, by })));
    return revoked.map(withoutDigest);
  }

  #save(changed: Stored[]): void {
    const next = new Map(this.#byDigest);
    for (const token of changed) next.set(token.digest, token);
    this.state.write(FILE, JSON.stringify({ v: 1, tokens: [...next.values()] }));
    this.#byDigest = next;
  }
}
