import { STATUS_CODES, type ServerResponse } from 'node:http';
import * as z from 'zod';
import { ERROR_STATUS, type ErrorCode } from '../errors.js';

/** RFC 9457. */
export const problemSchema = z.object({
  type: z.literal('about:blank'),
  title: z.string(),
  status: z.int(),
  code: z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]),
  detail: z.string(),
});

export function sendJson(
  response: ServerResponse,
  value: unknown,
  status = 200,
  type = 'application/json',
): void {
  const text = JSON.stringify(value);
  response.writeHead(status, { 'content-type': type, 'content-length': Buffer.byteLength(text) }).end(text);
}

export function sendProblem(response: ServerResponse, code: ErrorCode, detail: string): void {
  const status = ERROR_STATUS[code];
  if (code === 'unauthorized') response.setHeader('www-authenticate', 'Bearer');
  if (code === 'overloaded') response.setHeader('retry-after', '1');
  sendJson(
    response,
    { type: 'about:blank', title: STATUS_CODES[status], status, code, detail },
    status,
    'application/problem+json',
  );
}
