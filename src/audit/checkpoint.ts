import { createPrivateKey, createPublicKey, generateKeyPairSync, hash, sign, verify } from 'node:crypto';
import type { KeyObject } from 'node:crypto';
import { HookgateError } from '../errors.js';
import { SIGNING_KEY_FILE } from './files.js';
import { DAMAGED } from './trouble.js';

const ED25519 = Buffer.of(1);
const KEY_ID_BYTES = 4;
const NOTE = /^((\S+)\n(0|[1-9]\d*)\n([A-Za-z0-9+/]{43}=)\n(?:.+\n)*)\n((?:— \S+ \S+\n)+)$/;

/** A C2SP checkpoint: a signed statement of a log's size and root. */
export interface Checkpoint {
  origin: string;
  size: number;
  root: string;
  signedText: string;
  signatures: Buffer[];
}

export function originOf(logId: string): string {
  return `hookgate/${logId}`;
}

/** Accepts a note that an editor or a mail program has given CRLF or other surrounding space. */
export function parseCheckpoint(note: string): Checkpoint | undefined {
  const match = NOTE.exec(`${note.replaceAll('\r\n', '\n').trim()}\n`);
  if (!match) return undefined;
  const [, signedText = '', origin = '', size, root = '', lines = ''] = match;
  const signatures = [...lines.matchAll(/(\S+)\n/g)].map(([, text = '']) => Buffer.from(text, 'base64'));
  return { origin, size: Number(size), root, signedText, signatures };
}

/** The public half of a log's key. Its text is a C2SP verifier key, `name+id+key`. */
export class Verifier {
  readonly id: Buffer;
  readonly text: string;

  constructor(
    readonly name: string,
    private readonly key: KeyObject,
  ) {
    const bytes = Buffer.concat([ED25519, Buffer.from(key.export({ format: 'jwk' }).x ?? '', 'base64url')]);
    const named = Buffer.concat([Buffer.from(`${name}\n`), bytes]);
    this.id = hash('sha256', named, 'buffer').subarray(0, KEY_ID_BYTES);
    this.text = `${name}+${this.id.toString('hex')}+${bytes.toString('base64')}`;
  }

  static parse(text: string): Verifier {
    const [, name, encoded] = /^([^\s+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})$/.exec(text.trim()) ?? [];
    if (name && encoded) {
      const x = Buffer.from(encoded, 'base64').subarray(1).toString('base64url');
      const key = createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' });
      const verifier = new Verifier(name, key);
      if (verifier.text === text.trim()) return verifier;
    }
    throw new HookgateError('invalid_request', 'That is not a public key as `hookgate audit key` prints it.');
  }

  hasSigned({ origin, signedText, signatures }: Checkpoint): boolean {
    const isOurs = (signature: Buffer) =>
      this.id.equals(signature.subarray(0, KEY_ID_BYTES)) &&
      verify(null, Buffer.from(signedText), this.key, signature.subarray(KEY_ID_BYTES));
    return origin === this.name && signatures.some(isOurs);
  }
}

export function isSigningKey(pem: string): boolean {
  try {
    return createPrivateKey(pem).asymmetricKeyType === 'ed25519';
  } catch {
    return false;
  }
}

export class Signer {
  readonly verifier: Verifier;
  private readonly key: KeyObject;

  constructor(logId: string, privateKeyPem: string) {
    if (!isSigningKey(privateKeyPem))
      throw new Error(`${DAMAGED} (${SIGNING_KEY_FILE} is not an Ed25519 private key)`);
    this.key = createPrivateKey(privateKeyPem);
    this.verifier = new Verifier(originOf(logId), createPublicKey(this.key));
  }

  sign(size: number, root: string): string {
    const { name, id } = this.verifier;
    const text = `${name}\n${size}\n${root}\n`;
    const signature = Buffer.concat([id, sign(null, Buffer.from(text), this.key)]);
    return `${text}\n— ${name} ${signature.toString('base64')}\n`;
  }
}

export function generateSigningKey(): string {
  return generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString().trim();
}
