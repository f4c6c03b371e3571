import { spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readKey } from '../../src/fleet/policy/keys.js';
import { signBundle, verifyBundle } from '../../src/fleet/policy/signatures.js';
import { packBundle, packFiles, unpackFiles } from '../../src/policy/bundle.js';
import { loadPolicy } from '../../src/policy/index.js';
import { scratchDirectory } from '../support/scratch.js';
import { programPath } from './programs.js';

/** Where OPA's form differs from JavaScript's: numbers, escapes and the order of keys. */
const AWKWARD = String.raw`{"n": [1.0, 1e21, 1E-7, 12345678901234567890, -0], "10": 1, "9": 2, "\uffff": 3, "😀": 4,
  "s": "<&>\u2028\u2029\u007f\b\f\u0001\/é", "__proto__": {}}`;
const GENERATED = JSON.stringify(
  fc.sample(fc.jsonValue({ stringUnit: 'binary' }), { seed: 8, numRuns: 200 }),
);
const FILES = {
  'b/p.rego': 'package p\n\nallow := true\n',
  'b/awkward/data.json': AWKWARD,
  'b/generated/data.json': GENERATED,
  'b/teams/data.yaml': 'names: [a, b]\n',
};

// `openssl ecparam -genkey` writes the curve's name before the key.
const P256 = '-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n';
const KEYS = [
  ['RS256', 'pkcs8', ['rsa', { modulusLength: 2048 }]],
  ['RS256', 'pkcs1', ['rsa', { modulusLength: 2048 }]],
  ['ES256', 'pkcs8', ['ec', { namedCurve: 'P-256' }]],
  ['ES256', 'sec1', ['ec', { namedCurve: 'P-256' }]],
  ['ES384', 'pkcs8', ['ec', { namedCurve: 'P-384' }]],
  ['ES512', 'sec1', ['ec', { namedCurve: 'P-521' }]],
  ['EdDSA', 'pkcs8', ['ed25519', {}]],
];

function setUp(algorithm, type, kind) {
  const { privateKey, publicKey } = generateKeyPairSync(...kind);
  const pem = privateKey.export({ type, format: 'pem' });
  const cwd = scratchDirectory({
    ...FILES,
    'key.pem': pem,
    'saved.pem': `\ufeff${algorithm === 'ES256' && type === 'sec1' ? P256 : ''}${String(pem)}`.replaceAll(
      '\n',
      '\r\n',
    ),
    'key.pub': publicKey.export({ type: 'spki', format: 'pem' }),
  });
  const opa = (...args) =>
    spawnSync(programPath('opa'), [...args, '--signing-alg', algorithm], { cwd, encoding: 'utf8' });
  return {
    cwd,
    opa,
    privateKey: readKey(join(cwd, 'saved.pem')),
    publicKey: readKey(join(cwd, 'key.pub')),
    /** What `opa` has against a bundle. It verifies only when it is also given a key to sign with. */
    objection: (archive) => {
      writeFileSync(join(cwd, 'in.tar.gz'), archive);
      const keys = ['--verification-key', 'key.pub', '--signing-key', 'key.pem'];
      const { status, stdout, stderr } = opa('build', '-b', 'in.tar.gz', '-o', 'out.tar.gz', ...keys);
      return status === 0 ? '' : stdout + stderr;
    },
  };
}

test.each(KEYS)('%s with a %s key agrees with opa in both directions', async (algorithm, type, kind) => {
  const { cwd, opa, objection, privateKey, publicKey } = setUp(algorithm, type, kind);
  expect(opa('build', '-b', 'b', '--signing-key', 'key.pem', '-o', 'theirs.tar.gz').status).toBe(0);
  const theirs = readFileSync(join(cwd, 'theirs.tar.gz'));
  await verifyBundle(theirs, publicKey);
  await expect(verifyBundle(theirs, generateKeyPairSync(kind[0], kind[1]).publicKey)).rejects.toThrow(
    'this key',
  );
  expect(objection(await signBundle(await packFiles(Object.entries(FILES)), privateKey))).toBe('');
});

test.each(KEYS)('%s with an encrypted %s key signs for opa', async (algorithm, type, kind) => {
  const { cwd, objection, privateKey } = setUp(algorithm, type, kind);
  const [file, passphrase] = [join(cwd, 'encrypted.pem'), 'sésame ouvre'];
  writeFileSync(file, privateKey.export({ type, format: 'pem', cipher: 'aes-256-cbc', passphrase }));
  onTestFinished(() => vi.unstubAllEnvs());
  const readWith = (given) => {
    vi.stubEnv('HOOKGATE_KEY_PASSPHRASE', given);
    return readKey(file);
  };
  expect(() => readWith('')).toThrow('Put its passphrase in');
  expect(() => readWith('wrong')).toThrow('does not hold its passphrase');
  const archive = await packFiles(Object.entries(FILES));
  expect(objection(await signBundle(archive, readWith(passphrase)))).toBe('');
});

test('our own bundle verifies in opa, and both refuse a file that was added, removed or altered', async () => {
  const { objection, privateKey, publicKey } = setUp(...KEYS[2]);
  const signed = await signBundle(await packBundle((await loadPolicy()).bundle), privateKey);
  expect(objection(signed)).toBe('');
  for (const [edit, ours, theirs] of [
    [(files) => files.set('more.rego', 'package more'), 'more.rego was added', 'not included'],
    [(files) => files.set('empty.rego', ''), 'empty.rego was added', 'not included'],
    [(files) => files.delete('policy.wasm'), 'policy.wasm was removed', 'not found'],
    [(files) => files.set('data.json', '{}'), 'data.json was altered', 'digest mismatch'],
    [(files) => files.set('policy.wasm', 'x'), 'policy.wasm was altered', 'digest mismatch'],
    [(files) => files.delete('.signatures.json'), 'not signed', 'missing .signatures.json'],
  ]) {
    const files = await unpackFiles(signed);
    edit(files);
    const archive = await packFiles([...files]);
    await expect(verifyBundle(archive, publicKey)).rejects.toThrow(ours);
    expect(objection(archive)).toContain(theirs);
  }
});
