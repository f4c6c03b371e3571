import type { IncomingMessage } from 'node:http';
import { HookgateError } from '../errors.js';
import { nestsDeeperThan } from '../validate.js';

export const MAX_BODY_BYTES = 32 * 1024 * 1024;
export const MAX_NESTING = 128;

/** Enough for all that comes before a tool's result in a host's payload. */
const HEAD_BYTES = 1024 * 1024;

/** Makes a stand-in for a body that is past a limit from its start, or gives `undefined` to have it refused. */
export type Salvage = (head: string, problem: string) => unknown;

const utf8 = new TextDecoder();

/** Reads the body directly, which serves twice as many requests as `express.json`. An empty body is `{}`. */
export async function readJsonBody(request: IncomingMessage, salvage?: Salvage): Promise<unknown> {
  if (request.headers['content-encoding']) {
    throw new HookgateError(
      'unsupported_media_type',
      'Send the body uncompressed, with no Content-Encoding.',
    );
  }
  const { bytes, whole } = await readBytes(request, salvage !== undefined);
  const pastLimit = (problem: string) => {
    const standIn = salvage?.(utf8.decode(bytes.subarray(0, HEAD_BYTES)), problem);
    if (standIn === undefined) throw new HookgateError('too_large', `body: ${problem}`);
    return standIn;
  };
  if (!whole) return pastLimit(`larger than ${MAX_BODY_BYTES / 1024 / 1024} MiB`);
  const text = utf8.decode(bytes);
  let body: unknown;
  try {
    body = JSON.parse(text || '{}');
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    throw new HookgateError('invalid_request', 'body: not valid JSON');
  }
  return nestsDeeperThan(MAX_NESTING, body) ? pastLimit(`nested more than ${MAX_NESTING} levels deep`) : body;
}

/** Past the limit the rest is read and dropped, so that the client gets as far as reading our reply. */
function readBytes(request: IncomingMessage, needsHead: boolean): Promise<{ bytes: Buffer; whole: boolean }> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const refuse = () => {
      request.removeAllListeners('data').resume();
      chunks.length = 0;
      resolve({ bytes: Buffer.alloc(0), whole: false });
    };
    if (!needsHead && Number(request.headers['content-length']) > MAX_BODY_BYTES) return refuse();
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) chunks.push(chunk);
      else if (!needsHead) refuse();
    });
    request.on('end', () => resolve({ bytes: Buffer.concat(chunks), whole: size <= MAX_BODY_BYTES }));
    request.on('error', () =>
      reject(new HookgateError('invalid_request', 'body: the client stopped sending it')),
    );
  });
}
