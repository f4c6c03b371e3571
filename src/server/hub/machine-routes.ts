import { checkInvite, enrol, recordHeartbeat, type Machine } from '../../fleet/hub/machines.js';
import { releaseFor } from '../../fleet/hub/releases.js';
import {
  enrolReplySchema,
  enrolRequestSchema,
  heartbeatReplySchema,
  heartbeatSchema,
  PATHS,
  servedReleaseSchema,
  shipmentReplySchema,
  shipmentSchema,
} from '../../fleet/protocol.js';
import { validate } from '../../support/validate.js';
import { bearerOf } from '../access.js';
import { readJsonBody } from '../body.js';
import { sendRelease } from './release-reply.js';
import { hubRoute } from './route.js';

const newsFor = ({ ring, due }: Machine) => ({ ring, due: due ?? undefined });

export const machineRoutes = [
  hubRoute({
    method: 'post',
    path: PATHS.ship,
    summary: "Store the next records of this machine's log",
    access: 'machine',
    body: shipmentSchema,
    reply: shipmentReplySchema,
    async handle({ gateway: { ingest, instruments }, machine, body }) {
      const stopTimer = instruments.ingestSeconds.startTimer();
      return { ...(await ingest.accept(machine, body).finally(stopTimer)), ...newsFor(machine) };
    },
  }),
  hubRoute({
    method: 'post',
    path: PATHS.heartbeat,
    summary: "Report this machine's hosts, policy and backlog",
    access: 'machine',
    body: heartbeatSchema,
    reply: heartbeatReplySchema,
    async handle({ gateway: { db }, machine, body }) {
      await recordHeartbeat(db, machine, body);
      return newsFor(machine);
    },
  }),
  hubRoute({
    method: 'get',
    path: PATHS.release,
    summary: "The release of this machine's ring",
    access: 'machine',
    reply: servedReleaseSchema,
    async handle({ gateway: { db }, machine, request, response }) {
      const release = await releaseFor(db, machine.ring);
      if (!release) return void response.writeHead(204).end();
      const etag = `"${release.serial}-${release.digest.slice(0, 16)}"`;
      response.set({ etag, 'cache-control': 'private, no-cache' });
      // Not `request.fresh`: fetch adds `no-cache` to a conditional request, which Express takes for a reload.
      if (request.headers['if-none-match']?.includes(etag)) response.writeHead(304).end();
      else await sendRelease(db, release, response);
    },
  }),
  hubRoute({
    method: 'post',
    path: PATHS.enrol,
    summary: 'Enrol a machine, with an invite as the bearer token',
    access: 'anyone',
    reply: enrolReplySchema,
    async handle({ gateway: { db }, request }) {
      // A stranger's body is never read.
      await checkInvite(db, bearerOf(request));
      return enrol(db, bearerOf(request), validate(enrolRequestSchema, await readJsonBody(request)));
    },
  }),
];
