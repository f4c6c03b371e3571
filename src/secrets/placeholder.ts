import { hash } from 'node:crypto';

// It has no character that means something to a shell, a URL, JSON or YAML.
const PLACEHOLDER = 'REDACTED_[a-z-]{1,32}_([0-9a-f]{12})([0-9a-f]{8})';
const WHOLE_PLACEHOLDER = new RegExp(`^${PLACEHOLDER}$`);
const EVERY_PLACEHOLDER = new RegExp(PLACEHOLDER, 'g');
const BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

export function placeholderFor(kind: string, fingerprint: string): string {
  return `REDACTED_${kind}_${fingerprint}`;
}

export function isPlaceholder(text: string): boolean {
  return WHOLE_PLACEHOLDER.test(text);
}

/** A fingerprint is 48 bits of a keyed hash, then a check by which we know our own without keeping a list. */
export function createFingerprints(key: string) {
  // With a key of fixed length and a truncated digest this is as sound as HMAC, at a third of the cost.
  const prefix = hash('sha256', `fingerprint:${key}`).slice(0, 32);
  // The check tells ours from a document's example. Forging it earns only a refusal, so it can be cheap.
  const seed = Number.parseInt(hash('sha256', `check:${key}`).slice(0, 8), 16);

  function checkOf(digest: string): string {
    let check = seed;
    for (let index = 0; index < digest.length; index++)
      check = Math.imul(check ^ digest.charCodeAt(index), 0x01000193);
    return (
      BYTES[check >>> 24]! + BYTES[(check >>> 16) & 255] + BYTES[(check >>> 8) & 255] + BYTES[check & 255]
    );
  }

  return {
    fingerprint(this: void, secret: string): string {
      const digest = hash('sha256', prefix + secret).slice(0, 12);
      return digest + checkOf(digest);
    },
    issuedIn(this: void, text: string): string | undefined {
      if (!text.includes('REDACTED_')) return undefined;
      for (const [placeholder, digest, check] of text.matchAll(EVERY_PLACEHOLDER))
        if (checkOf(digest!) === check) return placeholder;
      return undefined;
    },
  };
}
