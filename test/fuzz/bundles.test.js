// oxlint-disable vitest/no-conditional-expect -- What must hold depends on how the input was taken.
import { readFileSync } from 'node:fs';
import { createPublicKey } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { packTar } from 'modern-tar';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HookgateError } from '../../src/errors.js';
import { tryOut } from '../../src/fleet/policy/release.js';
import { signBundle, verifyBundle } from '../../src/fleet/policy/signatures.js';
import { DEFAULT_BUNDLE_FILE, packBundle, unpackBundle, unpackFiles } from '../../src/policy/bundle.js';
import { startBundle } from '../../src/policy/load.js';
import { KEY, NO_ACME } from '../fleet/policy/support.js';
import { judgeWith } from '../policy/support.js';
import { editedBytes, editedJson, expectAlways, RAW_ERROR } from './support.js';

const zip = (tar) => gzipSync(tar, { level: 0 });

function refuseClearly(error) {
  expect(error).toBeInstanceOf(Error);
  if (!(error instanceof HookgateError)) expect(error.message).not.toMatch(RAW_ERROR);
}

/** The smallest bundle there is, so that most changes fall on its structure. */
async function smallBundle() {
  const { data } = await unpackBundle(readFileSync(DEFAULT_BUNDLE_FILE));
  const hookgate = { catalog: {}, settings: data.hookgate.settings };
  return packBundle({
    wasm: Buffer.from('\0asm\x01\0\0\0'),
    sources: { 'a.rego': 'package a' },
    data: { hookgate },
  });
}

test('a damaged bundle is refused, or is the same policy', () =>
  expectAlways(500, async () => {
    const archive = await smallBundle();
    const original = await unpackBundle(archive);
    return [
      editedBytes(archive),
      (bytes) => unpackBundle(bytes).then((read) => expect(read).toEqual(original), refuseClearly),
    ];
  }));

test('a signed bundle that was altered and packed again is refused, or is the same policy', () =>
  expectAlways(500, async () => {
    const archive = await signBundle(await smallBundle(), KEY);
    const [original, key] = [await unpackBundle(archive), createPublicKey(KEY)];
    await verifyBundle(archive, key);
    const open = (bytes) => verifyBundle(bytes, key).then(() => unpackBundle(bytes));
    return [
      editedBytes(gunzipSync(archive)),
      (tar) => open(zip(tar)).then((read) => expect(read).toEqual(original), refuseClearly),
    ];
  }));

test('a bundle with any data or Wasm gives a verdict or a clear error', () =>
  expectAlways(40, async () => {
    const { bundle } = (await judgeWith(NO_ACME)).policy;
    const files = await unpackFiles(await packBundle({ ...bundle, sources: {} }));
    const { catalog, settings } = bundle.data.hookgate;
    const data = {
      hookgate: { settings, catalog: { no_acme: catalog.no_acme, protect_guard: catalog.protect_guard } },
    };
    return [
      fc.oneof(
        fc.tuple(fc.constant('data.json'), editedJson([data])),
        fc.tuple(
          fc.constant('policy.wasm'),
          editedBytes(bundle.wasm.subarray(0, 3000)).map((head) => head.toString('hex')),
        ),
      ),
      async ([name, text]) => {
        const content =
          name === 'data.json'
            ? Buffer.from(text)
            : Buffer.from(bundle.wasm).fill(text, 0, text.length / 2, 'hex');
        const entries = [...new Map(files).set(name, content)].map(([path, body]) => ({
          header: { name: path, size: body.length },
          body,
        }));
        await unpackBundle(zip(await packTar(entries)))
          .then((read) => startBundle(read, bundle))
          .then(tryOut)
          .catch(refuseClearly);
      },
    ];
  }));
