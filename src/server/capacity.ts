import type { IncomingMessage, ServerResponse } from 'node:http';
import { HookgateError } from '../errors.js';

// We bound the work in flight, not its rate: what is answered quickly may come as fast as it likes.

const MIB = 1024 * 1024;
export const MAX_IN_FLIGHT = 1024;
/** A body up to this size always has room, since the number of requests bounds them all. */
export const SMALL_BODY_BYTES = 32 * 1024;
/** The largest bodies leave some room, so that they cannot shut out those of everyday size. */
const roomFor = (bytes: number) => (bytes > MIB ? 64 * MIB : 96 * MIB);
/** Longer than any call is held. A client that does not read its reply then loses its room. */
const IDLE_MS = 60_000;

export const BUSY = 'the gateway has too much to do just now';

export const overloaded = () => new HookgateError('overloaded', `Try again in a moment: ${BUSY}.`);

/** Express links the two. */
export type Request = IncomingMessage & { res?: ServerResponse };

const held = new Map<Request, number>();

/** Work goes on after a client has left, and a reply stays in memory until the client has taken it. */
const isOver = ({ res, socket }: Request) =>
  !res || res.writableFinished || (res.writableEnded && socket.destroyed);

/** Sets aside `bytes` in all for this request's body, until it has been answered, if there is room. */
export function holdRoom(request: Request, bytes: number): boolean {
  if (bytes <= SMALL_BODY_BYTES || bytes <= (held.get(request) ?? 0)) return true;
  let taken = bytes;
  for (const [other, size] of held) {
    if (isOver(other)) held.delete(other);
    else if (other !== request) taken += size;
  }
  if (taken > roomFor(bytes)) return false;
  held.set(request, bytes);
  request.socket.setTimeout(IDLE_MS);
  return true;
}

/** Gives back the room of a body that was dropped, but for `bytes`. */
export function shrinkRoom(request: Request, bytes: number): void {
  if (held.has(request)) held.set(request, bytes);
}

/** Gives a function that says whether it has been called at most `most` times in this second. */
export function perSecond(most: number): () => boolean {
  let [second, count] = [0, 0];
  return () => {
    const now = Math.floor(performance.now() / 1000);
    if (now !== second) [second, count] = [now, 0];
    return ++count <= most;
  };
}
