import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { HookgateError, messageOf, systemCodeOf } from '../../errors.js';

const PASSPHRASE_VARIABLE = 'HOOKGATE_KEY_PASSPHRASE';

const CURVE_ALGORITHMS: Record<string, string> = {
  prime256v1: 'ES256',
  secp384r1: 'ES384',
  secp521r1: 'ES512',
};

/** The JWS algorithm that we sign with. It is what `opa` takes as `--signing-alg`. */
export function algorithmOf({ asymmetricKeyType: type, asymmetricKeyDetails: details }: KeyObject): string {
  if (type === 'rsa' && (details?.modulusLength ?? 0) >= 2048) return 'RS256';
  if (type === 'ed25519') return 'EdDSA';
  const algorithm = CURVE_ALGORITHMS[details?.namedCurve ?? ''];
  if (algorithm) return algorithm;
  throw new HookgateError(
    'invalid_request',
    'A policy key is RSA of at least 2048 bits, ECDSA on P-256, P-384 or P-521, or Ed25519.',
  );
}

function decrypt(pem: string): KeyObject {
  const passphrase = process.env[PASSPHRASE_VARIABLE];
  if (!passphrase) throw new Error(`it is encrypted. Put its passphrase in ${PASSPHRASE_VARIABLE}`);
  try {
    return createPrivateKey({ key: pem, passphrase });
  } catch (cause) {
    throw new Error(`${PASSPHRASE_VARIABLE} does not hold its passphrase`, { cause });
  }
}

/** A private or a public key, from any of the PEM forms that openssl writes. */
export function readKey(file: string): KeyObject {
  try {
    const pem = readFileSync(file, 'utf8').trim();
    if (!pem.includes('-----BEGIN')) throw new Error('it is not in PEM form');
    if (pem.includes('OPENSSH')) throw new Error('it is in the form of OpenSSH, not of openssl');
    const parse = pem.includes('PRIVATE KEY') ? createPrivateKey : createPublicKey;
    const key = pem.includes('ENCRYPTED') ? decrypt(pem) : parse(pem);
    algorithmOf(key);
    return key;
  } catch (cause) {
    const problem =
      systemCodeOf(cause) === 'ENOENT'
        ? 'there is no such file. `hookgate policy key FILE` makes a key'
        : messageOf(cause);
    throw new HookgateError('invalid_request', `Cannot use the key ${file}: ${problem}`, { cause });
  }
}

export function readPrivateKey(file: string): KeyObject {
  const key = readKey(file);
  if (key.type === 'private') return key;
  throw new HookgateError('invalid_request', `${file} is a public key. Signing needs the private one.`);
}

export const newPolicyKey = () => generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;

export const publicHalf = (key: KeyObject) => (key.type === 'public' ? key : createPublicKey(key));

/** As invites, enrolments and the hub spell a public key. */
export const encodeKey = (key: KeyObject) =>
  publicHalf(key).export({ type: 'spki', format: 'der' }).toString('base64url');

export function decodeKey(text: string): KeyObject {
  try {
    return createPublicKey({ key: Buffer.from(text, 'base64url'), format: 'der', type: 'spki' });
  } catch {
    throw new HookgateError('invalid_request', 'The key is not a public key in SPKI form.');
  }
}
