import type { ServerResponse } from 'node:http';

/** Aborts when the client leaves before it has had its reply. */
export function hangUpSignal(response: ServerResponse): AbortSignal {
  if (response.destroyed) return AbortSignal.abort();
  const controller = new AbortController();
  response.once('close', () => controller.abort());
  return controller.signal;
}
