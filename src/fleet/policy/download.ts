import { HookgateError, messageOf } from '../../errors.js';
import { hubAddress } from '../hub-call.js';
import { MAX_BUNDLE_BYTES, PATHS, servedReleaseSchema, type ServedRelease } from '../protocol.js';
import type { Enrolment } from '../sidecar/enrolment.js';

/** A bundle in base64, and its note. */
const MAX_REPLY_BYTES = MAX_BUNDLE_BYTES * 1.4;

export type Offer = 'none' | 'unchanged' | { release: ServedRelease; etag?: string };

async function textOf({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > MAX_REPLY_BYTES) throw new Error('its reply is too large');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** Asks the hub for this machine's release. Nothing in the answer has been verified. */
export async function download(
  { hub, token }: Enrolment,
  etag: string | undefined,
  signal: AbortSignal,
): Promise<Offer> {
  try {
    const response = await fetch(hubAddress(hub) + PATHS.release, {
      headers: { authorization: `Bearer ${token}`, ...(etag && { 'if-none-match': etag }) },
      redirect: 'error',
      signal,
    });
    if (response.status === 204) return 'none';
    if (response.status === 304 && etag) return 'unchanged';
    const text = await textOf(response);
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    const { data: release } = servedReleaseSchema.safeParse(JSON.parse(text));
    if (!release) throw new Error('its reply is not a release');
    return { release, etag: response.headers.get('etag') ?? undefined };
  } catch (cause) {
    const reason = messageOf((cause as Error).cause ?? cause);
    throw new HookgateError('unavailable', `Cannot fetch the fleet's policy from ${hub}: ${reason}`, {
      cause,
    });
  }
}
