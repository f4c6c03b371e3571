import { HookgateError } from '../errors.js';
import { BUSY, holdRoom, overloaded, shrinkRoom, SMALL_BODY_BYTES, type Request } from './capacity.js';
import { shapeProblem } from './json-shape.js';

export const MAX_BODY_BYTES = 32 * 1024 * 1024;
const TOO_LARGE = `larger than ${MAX_BODY_BYTES / 1024 / 1024} MiB`;

/** Enough for all that comes before a tool's result in a host's payload. */
const HEAD_BYTES = 1024 * 1024;
const MOST_CUTS = 8;

/** Makes a stand-in for a body that is past a limit from its start, or gives `undefined` to have it refused. */
export type Salvage = (head: string, problem: string) => unknown;

/** The top-level fields that come before the first `field`, a global pattern for a comma and a key. */
export function fieldsBefore(head: string, field: RegExp): object | undefined {
  let cuts = 0;
  for (const { index } of head.matchAll(field)) {
    const json = `${head.slice(0, index)}}`;
    if (++cuts > MOST_CUTS || shapeProblem(json)) break;
    try {
      return JSON.parse(json) as object;
    } catch {
      // This one is not at the top level.
    }
  }
  return undefined;
}

const utf8 = new TextDecoder();

/**
 * Reads the body directly, which serves twice as many requests as `express.json`. An empty body is `{}`. When
 * `isBusy`, any body is past a limit.
 */
export async function readJsonBody(request: Request, salvage?: Salvage, isBusy = false): Promise<unknown> {
  if (request.headers['content-encoding']) {
    throw new HookgateError(
      'unsupported_media_type',
      'Send the body uncompressed, with no Content-Encoding.',
    );
  }
  const read = await readBytes(request, salvage !== undefined, isBusy);
  const text = utf8.decode(read.bytes);
  const problem = read.problem ?? shapeProblem(text);
  if (problem) {
    const standIn = salvage?.(text.slice(0, HEAD_BYTES), problem);
    if (standIn !== undefined) return standIn;
    throw problem === BUSY ? overloaded() : new HookgateError('too_large', `body: ${problem}`);
  }
  try {
    return JSON.parse(text || '{}');
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    throw new HookgateError('invalid_request', 'body: not valid JSON');
  }
}

/** Past a limit the rest is read and dropped, so that the client gets as far as reading our reply. */
function readBytes(request: Request, needsHead: boolean, isBusy: boolean) {
  return new Promise<{ bytes: Buffer; problem?: string }>((resolve, reject) => {
    let chunks: Buffer[] = [];
    let [size, kept] = [0, Infinity];
    let problem: string | undefined;

    function admit(bytes: number): void {
      problem = bytes > MAX_BODY_BYTES ? TOO_LARGE : isBusy || !holdRoom(request, bytes) ? BUSY : undefined;
      if (!problem) return;
      kept = !needsHead ? 0 : holdRoom(request, HEAD_BYTES) ? HEAD_BYTES : SMALL_BODY_BYTES;
      chunks = [Buffer.concat(chunks, Math.min(size, kept))];
      shrinkRoom(request, kept);
      if (!needsHead) resolve({ bytes: Buffer.alloc(0), problem });
    }

    admit(Number(request.headers['content-length'] ?? 0));
    request.on('data', (chunk: Buffer) => {
      if (size < kept) chunks.push(chunk);
      size += chunk.length;
      if (!problem) admit(size);
    });
    // The listeners last as long as the request, and must not keep its chunks.
    request.on('end', () => resolve({ bytes: Buffer.concat(chunks.splice(0)), problem }));
    request.on('error', () => {
      chunks = [];
      reject(new HookgateError('invalid_request', 'body: the client stopped sending it'));
    });
  });
}
