import { hash } from 'node:crypto';
import { homedir } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { findWorkspace } from './facts/index.js';
import type { Caller, CallerClaim } from './hooks/context.js';
import { ownUser } from './support/own-user.js';
import type { PolicyMemory } from './policy/index.js';

/** The host of a caller that names none. */
export const DEFAULT_HOST = 'http';

/** Completes what a host says about its caller, and remembers each session's workspace. */
export class Callers {
  readonly #own = { user: ownUser(), home: homedir() };

  constructor(private readonly memory: Pick<PolicyMemory, 'placeOf' | 'place'>) {}

  identify(claim: CallerClaim, provenUser?: string): Caller {
    const home = claim.home || this.#own.home;
    const root = claim.workspace ? resolve(home, claim.workspace) : undefined;
    const session = {
      host: claim.host || DEFAULT_HOST,
      user: provenUser || claim.user || this.#own.user,
      taskId: claim.taskId,
    };
    const start = claim.cwd && isAbsolute(claim.cwd) ? claim.cwd : undefined;

    // The model can choose `cwd`, so only the session's first one says where its workspace is.
    const known = this.memory.placeOf(session);
    const workspace = known && !root ? known.workspace : findWorkspace({ root, cwd: start ?? home, home });
    if (known ? known.workspace !== workspace : (root ?? start)) this.memory.place(session, workspace);
    const cwd = resolve(root ?? workspace ?? home, claim.cwd ?? '');
    const readKeyDigest = claim.readKey && digestOfReadKey(claim.readKey, provenUser);
    return { readKeyDigest, userProven: provenUser !== undefined, home, cwd, workspace, ...session };
  }
}

/** A proven user's key opens nothing for anyone else who learns it. */
export const digestOfReadKey = (readKey: string, provenUser?: string) =>
  hash('sha256', provenUser === undefined ? readKey : `${provenUser}\n${readKey}`);
