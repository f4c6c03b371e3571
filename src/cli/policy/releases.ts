import type { KeyObject } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { HookgateError, messageOf } from '../../errors.js';
import { encodeKey, readPrivateKey } from '../../fleet/policy/keys.js';
import { signNote } from '../../fleet/policy/notes.js';
import * as releases from '../../fleet/policy/publish.js';
import { tryOut } from '../../fleet/policy/release.js';
import { signBundle, SIGNATURES_FILE, verifyBundle } from '../../fleet/policy/signatures.js';
import {
  digestOf,
  MAX_BUNDLE_BYTES,
  PATHS,
  RINGS,
  type ReleaseList,
  type Ring,
} from '../../fleet/protocol.js';
import { packBundle, revisionOf, unpackBundle, unpackFiles } from '../../policy/bundle.js';
import { askHub } from '../hub/access.js';
import { withHubOptions } from '../hub/option.js';
import { warnOfAuditOnly } from './keys.js';
import { loadChosenPolicy, withOpaOption } from './options.js';
import { plural } from './report.js';
import { describeResult, runTests } from './test.js';
import { table } from '../table.js';

interface Options {
  key: string;
  ring?: Ring;
  comment?: string;
}

/** Signs the next note and sends it. The private key goes nowhere. */
async function release(
  command: Command,
  key: KeyObject,
  draftOf: (history: releases.History) => releases.Draft,
  bundle?: Buffer,
): Promise<void> {
  const list = await askHub<ReleaseList>(command, { path: PATHS.releases });
  const history = await releases.verifiedHistory(list, key);
  const draft = draftOf(history);
  const serial = (history[0]?.serial ?? 0) + 1;
  const { comment, key: keyFile } = command.opts<Options>();
  const note = await signNote({ v: 1, fleetId: list.fleetId, serial, ...draft, comment }, key);
  const body = { policyKey: encodeKey(key), note, bundle: bundle?.toString('base64') };
  await askHub(command, { path: PATHS.releases, body });

  const { ring, revision, rollbackTo } = draft;
  const what = rollbackTo
    ? `brings back release ${rollbackTo} (revision ${revision})`
    : `sends revision ${revision}`;
  console.log(`Release ${serial} ${what} to ${ring === 'all' ? 'all machines' : 'the canaries'}.`);
  if (ring === 'canary' && !rollbackTo)
    console.log(`When it has proved itself: hookgate policy promote ${serial} --key ${keyFile}`);
  await warnOfAuditOnly(command, { keyIsNew: !list.policyKey });
}

/** Signing it again must not launder a bundle that was changed since it was first signed. */
async function checkEarlierSignature(file: string, key: KeyObject): Promise<void> {
  const archive = readFileSync(file);
  if (!(await unpackFiles(archive)).has(SIGNATURES_FILE)) return;
  await verifyBundle(archive, key).catch((error: unknown) => {
    throw new HookgateError('invalid_request', `${file} cannot be trusted: ${messageOf(error)}`);
  });
}

async function publish(source: string, options: Options, command: Command): Promise<void> {
  const key = readPrivateKey(options.key);
  const policy = await loadChosenPolicy(source, command);
  if (statSync(source).isDirectory()) {
    const results = await runTests(source, policy, command);
    const failed = results.filter(({ failure }) => failure);
    if (failed.length > 0) {
      console.log(
        `${failed.map(describeResult).join('\n')}\n\n${plural(failed.length, 'test')} failed. Nothing was published.`,
      );
      process.exitCode = 1;
      return;
    }
    const passed = results.filter(({ skipped }) => !skipped).length;
    console.log(passed > 0 ? `${plural(passed, 'test')} passed.` : 'The policy has no tests.');
  } else await checkEarlierSignature(source, key);
  await tryOut(policy);

  const bundle = await signBundle(await packBundle(policy.bundle), key);
  if (bundle.length > MAX_BUNDLE_BYTES)
    throw new HookgateError('too_large', `The bundle is larger than ${MAX_BUNDLE_BYTES / 2 ** 20} MiB.`);
  const revision = revisionOf(await unpackBundle(bundle));
  await release(
    command,
    key,
    () => ({ ring: options.ring ?? 'all', revision, digest: digestOf(bundle) }),
    bundle,
  );
}

async function list({ json }: { json?: boolean }, command: Command): Promise<void> {
  const reply = await askHub<ReleaseList>(command, { path: PATHS.releases });
  if (json) return console.log(JSON.stringify(reply, undefined, 2));
  if (reply.releases.length === 0) return console.log('Nothing has been published yet.');
  const rows = reply.releases.map((each) => [
    each.serial,
    each.ring,
    each.revision,
    RINGS.filter((ring) => releases.releasesOf(reply.releases, ring)[0] === each).join(' '),
    each.publishedAt,
    each.publishedBy,
    [each.rollbackTo && `Rollback to ${each.rollbackTo}.`, each.comment].filter(Boolean).join(' '),
  ]);
  console.log(table(['RELEASE', 'RING', 'REVISION', 'CURRENT FOR', 'PUBLISHED', 'BY', 'COMMENT'], rows));
}

function parseSerial(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give the number of a release, as `hookgate policy releases` lists them.');
}

export function registerReleases(policy: Command): void {
  const signing = (usage: string, description: string) =>
    withHubOptions(policy.command(usage))
      .description(description)
      .requiredOption('--key <file>', "the fleet's private policy key, in PEM")
      .option('--comment <text>', 'kept with the release');
  const ring = (description: string) => new Option('--ring <ring>', description).choices(RINGS);

  withOpaOption(signing('publish <dir-or-bundle>', 'test, sign and release a policy to the fleet'))
    .addOption(ring('who gets it (default: all)'))
    .action(publish);
  signing('promote', 'release to all machines what the canaries run')
    .argument('[release]', 'its number, to be sure of which that is', parseSerial)
    .action((serial: number | undefined, { key }: Options, command: Command) =>
      release(command, readPrivateKey(key), (history) => releases.promotion(history, serial)),
    );
  signing('rollback', 'bring back an earlier release')
    .argument('[release]', 'its number (default: what the ring ran before)', parseSerial)
    .addOption(ring('who gets it (default: the ring of the newest release)'))
    .action((serial: number | undefined, { key, ring: chosen }: Options, command: Command) =>
      release(command, readPrivateKey(key), (history) => releases.rollback(history, serial, chosen)),
    );
  withHubOptions(policy.command('releases'))
    .description("list the fleet's releases, newest first")
    .option('--json', 'print JSON')
    .action(list);
}
