import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { writeFile } from 'atomically';
import { HookgateError, messageOf } from '../errors.js';
import type { StateDirectory } from '../state/directory.js';
import { packBundle } from './bundle.js';
import { isPolicyFile } from './directory.js';
import { listExceptions, type ListedException } from './exceptions.js';
import { loadCompiler, loadPolicy } from './load.js';
import type { Policy } from './policy.js';
import { modeOf } from './settings.js';
import { listFiles } from './sources.js';
import { ACTIVE_BUNDLE_FILE, lastActiveBundle, STATUS_FILE, type PolicyStatus } from './status.js';

const POLL_MS = 250;
const RETRY_MS = 3000;

export interface PolicyActivation {
  revision: string;
  previousRevision?: string;
  source?: string;
  mode: PolicyStatus['mode'];
  unguarded?: PolicyStatus['unguarded'];
  /** Recorded, so that a report can say which were in force at any time. */
  exceptions?: ListedException[];
}

export interface LivePolicyOptions {
  state: StateDirectory;
  /** A policy directory or a bundle file. */
  source?: string;
  opa?: string;
  /** Kept in the status, so that `check` protects what the gateway does. */
  guardPaths: string[];
  /** Runs before the policy takes effect. If it fails, as when its record cannot be written, the policy does not. */
  onActivate(activation: PolicyActivation): unknown;
  /** An edit was broken, or with `undefined`, is whole again. */
  onFailure(message: string | undefined): void;
}

function filesOf(source: string | undefined): string[] {
  if (source === undefined) return [];
  if (!statSync(source).isDirectory()) return [source];
  return listFiles(source)
    .filter(isPolicyFile)
    .map((name) => join(source, name));
}

const isEmpty = (file: string) => statSync(file).size === 0;

/** Changes whenever a file of the policy does. Unlike file events, it survives renames, swapped links and mounts. */
function stampOf(source: string | undefined): string {
  try {
    return JSON.stringify(
      filesOf(source).map((file) => {
        const { ino, size, ctimeMs } = statSync(file);
        return [file, ino, size, ctimeMs];
      }),
    );
  } catch (error) {
    return messageOf(error);
  }
}

/** The policy in force. It follows edits to its source, and keeps the last good policy when one is broken. */
export class LivePolicy {
  current!: Policy;
  status!: PolicyStatus;
  #timer: NodeJS.Timeout | undefined;
  #retryAt = Infinity;
  #filesWithContent: string[] = [];
  #reloading: Promise<void> | undefined;

  private constructor(private readonly options: LivePolicyOptions) {}

  /** Throws if the policy is broken. */
  static async start(options: LivePolicyOptions): Promise<LivePolicy> {
    const source = options.source === undefined ? undefined : resolve(options.source);
    const live = new LivePolicy({ ...options, source });
    const stamp = stampOf(source);
    const previous = source === undefined ? undefined : await lastActiveBundle(options.state);
    await live.#activate(await loadPolicy(source, { opa: options.opa, previous }));
    if (source === undefined) return live;
    // Now, because an upgrade replaces the files on disk, and a running gateway must still reload.
    await loadCompiler();
    live.#watch(stamp);
    return live;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#reloading;
  }

  #watch(loaded: string): void {
    let seen = loaded;
    this.#timer = setInterval(() => {
      if (this.#reloading) return;
      const before = seen;
      seen = stampOf(this.options.source);
      // Files must have been still for one round: a half-written policy.yaml may be valid, and far too lax.
      if (seen !== before || (seen === loaded && Date.now() < this.#retryAt)) return;
      this.#retryAt = Infinity;
      loaded = seen;
      this.#reloading = this.#reload(loaded).finally(() => (this.#reloading = undefined));
    }, POLL_MS).unref();
  }

  async #reload(stamp: string): Promise<void> {
    const { source, opa } = this.options;
    try {
      const policy = await loadPolicy(source, { opa, previous: this.current.bundle });
      // An edit made while we read may have given us half of each version. The next round loads it whole.
      if (stampOf(source) !== stamp) return;
      // `generate > policy.yaml` leaves it empty while it runs or when it fails, and empty would mean no rules.
      const emptied = filesOf(source).find((file) => this.#filesWithContent.includes(file) && isEmpty(file));
      if (emptied)
        throw new HookgateError(
          'invalid_config',
          `${emptied} has become empty. If that is meant, put a comment in it.`,
        );
      const wasBroken = this.status.failure !== undefined;
      if (policy.revision === this.current.revision)
        await this.#publish({ ...this.status, failure: undefined });
      else await this.#activate(policy);
      if (wasBroken) this.options.onFailure(undefined);
    } catch (error) {
      // A mistake needs another edit, but a full disk may pass by itself.
      if (!(error instanceof HookgateError && error.code === 'invalid_config'))
        this.#retryAt = Date.now() + RETRY_MS;
      const failure = { time: new Date().toISOString(), message: messageOf(error) };
      // The failure may be that the state directory cannot be written, and must be reported even then.
      await this.#publish({ ...this.status, failure }).catch(() => {});
      this.options.onFailure(failure.message);
    }
  }

  async #activate(policy: Policy): Promise<void> {
    const { state, source, opa, guardPaths } = this.options;
    const { revision, settings, catalog } = policy;
    const lax = Object.keys(catalog).filter(
      (rule) => catalog[rule]?.guard && modeOf(settings, rule) !== 'enforce',
    );
    const filesWithContent = filesOf(source).filter((file) => !isEmpty(file));
    const modes = { mode: settings.mode, ...(lax.length > 0 && { unguarded: lax.toSorted() }) };
    if (source !== undefined)
      await writeFile(state.file(ACTIVE_BUNDLE_FILE), await packBundle(policy.bundle), { mode: 0o600 });
    await this.options.onActivate({
      revision,
      previousRevision: this.status?.revision,
      source,
      ...modes,
      ...(settings.exceptions.length > 0 && { exceptions: listExceptions(settings) }),
    });
    this.current = policy;
    this.#filesWithContent = filesWithContent;
    await this.#publish({
      v: 1,
      source,
      opa,
      guardPaths,
      revision,
      ...modes,
      activatedAt: new Date().toISOString(),
    });
  }

  async #publish(status: PolicyStatus): Promise<void> {
    this.status = status;
    await writeFile(this.options.state.file(STATUS_FILE), JSON.stringify(status), { mode: 0o600 });
  }
}
