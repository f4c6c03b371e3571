import { hash } from 'node:crypto';
import { homedir, userInfo } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { LRUCache } from 'lru-cache';
import { findWorkspace } from './facts/index.js';
import { sessionKey } from './hooks/call-memory.js';
import type { Caller, CallerClaim } from './hooks/context.js';

const REMEMBERED_SESSIONS = 10_000;

/** The host of a caller that names none. */
export const DEFAULT_HOST = 'http';

/** Completes what a host says about its caller, and remembers each session's workspace. */
export class Callers {
  readonly #own = { user: ownUser(), home: homedir() };
  readonly #workspaces = new LRUCache<string, { workspace?: string }>({ max: REMEMBERED_SESSIONS });

  identify(claim: CallerClaim): Caller {
    const home = claim.home || this.#own.home;
    const root = claim.workspace ? resolve(home, claim.workspace) : undefined;
    const session = {
      host: claim.host || DEFAULT_HOST,
      user: claim.user || this.#own.user,
      taskId: claim.taskId,
    };
    const firstDirectory = claim.cwd && isAbsolute(claim.cwd) ? claim.cwd : (root ?? home);

    // The model can choose `cwd`, so only the session's first one says where its workspace is.
    const key = `${sessionKey(session)}${home}\0${root ?? (claim.taskId ? '' : firstDirectory)}`;
    let known = this.#workspaces.get(key);
    if (!known) {
      known = { workspace: findWorkspace({ root, cwd: firstDirectory, home }) };
      if (root ?? claim.cwd) this.#workspaces.set(key, known);
    }
    const cwd = resolve(root ?? known.workspace ?? home, claim.cwd ?? '');
    const readKeyDigest = claim.readKey && digestOfReadKey(claim.readKey);
    return { ...session, readKeyDigest, userProven: false, home, cwd, workspace: known.workspace };
  }
}

export const digestOfReadKey = (readKey: string) => hash('sha256', readKey);

/** A container may run under a user id that has no name. */
export function ownUser(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid-${process.getuid?.()}`;
  }
}
