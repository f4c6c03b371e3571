// OPA's bundle signature: one JWT in `.signatures.json` that lists a digest of every other file.
import { hash, type KeyObject } from 'node:crypto';
import { compactVerify, decodeJwt, SignJWT } from 'jose';
import { parseTree, type Node } from 'jsonc-parser';
import { parse as parseYaml } from 'yaml';
import * as z from 'zod';
import { packFiles, unpackFiles } from '../../policy/bundle.js';
import { algorithmOf, publicHalf } from './keys.js';

export const SIGNATURES_FILE = '.signatures.json';

const signaturesSchema = z.object({ signatures: z.tuple([z.string()]) });
const claimsSchema = z.object({
  files: z.array(z.object({ name: z.string(), hash: z.string(), algorithm: z.string() })),
});

/** OPA also knows MD5 and SHA-1, which prove nothing. */
const DIGESTS = new Map([
  ['SHA-256', 'sha256'],
  ['SHA-384', 'sha384'],
  ['SHA-512', 'sha512'],
]);

const quoted = (text: string) =>
  JSON.stringify(text.toWellFormed()).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');

/** Not RFC 8785: OPA keeps numbers as written, sorts keys by their UTF-8, and escapes the two line separators. */
function canonical({ type, children = [], value, offset, length }: Node, json: string): string {
  if (type === 'string') return quoted(value as string);
  if (type === 'array') return `[${children.map((item) => canonical(item, json)).join(',')}]`;
  if (type !== 'object') return json.slice(offset, offset + length);
  const members = new Map(
    children.map((member) => {
      const [key, content] = member.children as [Node, Node];
      return [key.value as string, content];
    }),
  );
  const sorted = [...members]
    .map(([key, content]) => ({
      order: Buffer.from(key),
      text: `${quoted(key)}:${canonical(content, json)}`,
    }))
    .sort((left, right) => Buffer.compare(left.order, right.order));
  return `{${sorted.map(({ text }) => text).join(',')}}`;
}

/** Data and the manifest are signed for what they say, and any other file for its bytes. */
function signedForm(name: string, content: Buffer): Buffer | string {
  if (!/(^|\/)(data\.(json|ya?ml)|\.manifest)$/.test(name)) return content;
  const json = name.endsWith('ml') ? JSON.stringify(parseYaml(content.toString())) : content.toString();
  // The tree's parser reads past mistakes, which would leave them unsigned.
  JSON.parse(json);
  return canonical(parseTree(json) as Node, json);
}

/** Gives the same bundle with a signature, in place of any that it had. */
export async function signBundle(archive: Uint8Array, key: KeyObject): Promise<Buffer> {
  const contents = await unpackFiles(archive);
  contents.delete(SIGNATURES_FILE);
  const files = [...contents].map(([name, content]) => ({
    name,
    hash: hash('sha256', signedForm(name, content)),
    algorithm: 'SHA-256',
  }));
  const token = await new SignJWT({ files })
    .setProtectedHeader({ alg: algorithmOf(key), kid: 'default', typ: 'JWT' })
    .sign(key);
  return packFiles([[SIGNATURES_FILE, JSON.stringify({ signatures: [token] })], ...contents]);
}

async function signedFiles(signatures: Buffer, key: KeyObject) {
  try {
    const [token] = signaturesSchema.parse(JSON.parse(signatures.toString())).signatures;
    await compactVerify(token, publicHalf(key));
    return new Map(claimsSchema.parse(decodeJwt(token)).files.map((file) => [file.name, file]));
  } catch (cause) {
    throw new Error('it is not signed with this key', { cause });
  }
}

/** Throws unless the bundle holds exactly the files that `key` signed. */
export async function verifyBundle(archive: Uint8Array, key: KeyObject): Promise<void> {
  const contents = await unpackFiles(archive);
  const signatures = contents.get(SIGNATURES_FILE);
  if (!signatures) throw new Error('it is not signed');
  contents.delete(SIGNATURES_FILE);
  const signed = await signedFiles(signatures, key);
  for (const name of signed.keys())
    if (!contents.has(name)) throw new Error(`${name} was removed after signing`);
  for (const [name, content] of contents) {
    const file = signed.get(name);
    if (!file) throw new Error(`${name} was added after signing`);
    const digest = DIGESTS.get(file.algorithm);
    if (!digest) throw new Error(`${name} is signed with ${file.algorithm}, which is not accepted`);
    if (hash(digest, signedForm(name, content)) !== file.hash.toLowerCase())
      throw new Error(`${name} was altered after signing`);
  }
}
