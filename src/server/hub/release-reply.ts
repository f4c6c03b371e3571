import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import type { HubDatabase } from '../../fleet/hub/database.js';
import { bundleOf } from '../../fleet/hub/releases.js';
import type { Release, ServedRelease } from '../../fleet/protocol.js';

/** By note. A whole fleet asks for a new release at once, and the downloads under way share one copy. */
const underWay = new Map<string, { bytes: Promise<Buffer>; readers: number }>();

async function bytesOf(db: HubDatabase, release: Release): Promise<Buffer> {
  const served: ServedRelease = {
    note: release.note,
    bundle: (await bundleOf(db, release)).toString('base64'),
  };
  return Buffer.from(JSON.stringify(served));
}

export async function sendRelease(
  db: HubDatabase,
  release: Release,
  response: ServerResponse,
): Promise<void> {
  const reply = underWay.get(release.note) ?? { bytes: bytesOf(db, release), readers: 0 };
  underWay.set(release.note, reply);
  reply.readers++;
  try {
    const bytes = await reply.bytes;
    response
      .writeHead(200, { 'content-type': 'application/json', 'content-length': bytes.length })
      .end(bytes);
    // A machine that hangs up asks again.
    await finished(response).catch(() => {});
  } finally {
    if (--reply.readers === 0) underWay.delete(release.note);
  }
}
