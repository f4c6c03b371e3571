import { createHash, createPublicKey, verify } from 'node:crypto';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson } from '../../src/audit/canonical-json.js';
import { generateSigningKey, parseCheckpoint, Signer, Verifier } from '../../src/audit/checkpoint.js';
import { leafHash, MerkleTree } from '../../src/audit/merkle.js';
import { shorten } from '../../src/audit/shorten.js';
import { judgeSpace } from '../../src/audit/upkeep.js';

const sha256 = (...parts) =>
  createHash('sha256')
    .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .digest();

/** RFC 9162, section 2.1.1, as it is written there. */
function naiveRoot(leaves) {
  if (leaves.length === 0) return sha256();
  if (leaves.length === 1) return sha256([0], leaves[0]);
  let split = 1;
  while (split * 2 < leaves.length) split *= 2;
  return sha256([1], naiveRoot(leaves.slice(0, split)), naiveRoot(leaves.slice(split)));
}

test('the tree agrees with a naive one, also when taken up from a saved frontier', () => {
  const leaves = fc.array(fc.string({ unit: 'grapheme' }), { maxLength: 140, size: 'max' });
  fc.assert(
    fc.property(leaves, leaves, (earlier, later) => {
      const tree = new MerkleTree();
      for (const leaf of earlier) tree.append(leafHash(leaf));
      const resumed = new MerkleTree(JSON.parse(JSON.stringify(tree)));
      for (const leaf of later) resumed.append(leafHash(leaf));
      expect(tree.root()).toBe(naiveRoot(earlier).toString('base64'));
      expect(resumed.root()).toBe(naiveRoot([...earlier, ...later]).toString('base64'));
    }),
    { seed: 1, examples: [[[], []]] },
  );
});

test('canonical JSON is that of the reference package', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
      expect(canonicalJson(value)).toBe(canonicalize(value));
    }),
    { seed: 1, numRuns: 500, examples: [[{ 10: 1, 9: 2, a: ['', '\0"\\\u2028'] }]] },
  );
  expect(canonicalJson({ text: 'a\ud800', none: undefined })).toBe('{"text":"a\ufffd"}');
});

test('a checkpoint is a C2SP signed note', () => {
  const key = generateSigningKey();
  const signer = new Signer('log', key);
  const root = sha256('root').toString('base64');
  const note = signer.sign(7, root);

  const [text, signatureLine] = note.split('\n\n');
  expect(text).toBe(`hookgate/log\n7\n${root}`);
  const signature = Buffer.from(/^\u2014 hookgate\/log (\S+)\n$/.exec(signatureLine)[1], 'base64');
  const publicKey = createPublicKey(key);
  const raw = publicKey.export({ type: 'spki', format: 'der' }).subarray(-32);
  expect(signature.subarray(0, 4)).toEqual(sha256('hookgate/log\n', [1], raw).subarray(0, 4));
  expect(verify(null, Buffer.from(`${text}\n`), publicKey, signature.subarray(4))).toBe(true);

  const verifier = Verifier.parse(signer.verifier.text);
  expect(verifier.hasSigned(parseCheckpoint(note.replaceAll('\n', '\r\n')))).toBe(true);
  expect(verifier.hasSigned(parseCheckpoint(note.replace('\n7\n', '\n8\n')))).toBe(false);
  expect(verifier.hasSigned(parseCheckpoint(new Signer('log', generateSigningKey()).sign(7, root)))).toBe(
    false,
  );
});

test('only what is bulky is shortened', () => {
  const small = { list: ['a', { b: 1 }] };
  expect(shorten(small, 10)).toBe(small);
  expect(shorten({ list: ['a', 'é'.repeat(300)] }, 10)).toEqual({
    list: [
      'a',
      { size: 600, digest: sha256('é'.repeat(300)).toString('hex'), excerpt: `${'é'.repeat(200)}…` },
    ],
  });
  expect(shorten({ wide: Array.from({ length: 5000 }, () => 1) }, 10).wide.size).toBe(10_001);
});

test.each([
  [0.5, 100, true],
  [4, 100, true],
  [6, 100, false],
  [20, 2000, false],
  [0.8, 1, false],
  [0.2, 1, true],
])('%d GiB free of %d is low: %s', (free, total, isLow) => {
  expect(judgeSpace(free * 2 ** 30, total * 2 ** 30).isLow).toBe(isLow);
});
