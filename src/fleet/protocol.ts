// Everything that a sidecar or an administrator's command says to the hub. Credentials travel as bearer tokens.
import { hash, randomBytes } from 'node:crypto';
import * as z from 'zod';
import { approvalSchema, heldCallSchema } from '../../plugins/approvals/schema.js';
import { HookgateError } from '../errors.js';

/** In Express's spelling. `/v1/machine` takes a machine's token, and `/v1/fleet` a person's. */
export const PATHS = {
  /** POST, with the invite as the token. */
  enrol: '/v1/enrol',
  heartbeat: '/v1/machine/heartbeat',
  ship: '/v1/machine/records',
  /** GET with `If-None-Match`: 200 and a `servedRelease`, 304, or 204 while its ring has none. */
  release: '/v1/machine/release',
  /** POST a `reservedCall`, which gives an `approvalAnswer`. GET gives the state of the machine's latest. */
  approvals: '/v1/machine/approvals',
  /** GET an `approvalAnswer`; `?wait=SECONDS`, up to 50, waits while it is pending. */
  approval: '/v1/machine/approvals/:id',
  /** POST spends the grant. Only this reply can say `granted`. */
  useApproval: '/v1/machine/approvals/:id/use',

  fleet: '/v1/fleet',
  /** GET what verification starts from, and then the records as they are stored. */
  evidence: '/v1/fleet/evidence',
  evidenceRows: '/v1/fleet/evidence/rows',
  /** GET lists them. POST publishes, promotes or rolls back: each is a newly signed note. */
  releases: '/v1/fleet/releases',
  /** POST `{policyKey}`, so that invites carry it before the first release. */
  policyKey: '/v1/fleet/policy-key',
} as const;

/** As PostgreSQL can hold it. */
const storable = (value: string) => value.toWellFormed().replaceAll('\0', '\ufffd');
const text = (max: number) => z.string().max(max).overwrite(storable);
/** What a heartbeat says is cut and never refused, because a refusal would make its machine look silent. */
const reported = (max: number) => z.string().overwrite((value) => storable(value.slice(0, max)));
export const nameSchema = text(200).trim().min(1);
const count = z.int().nonnegative();
const sha256 = z.string().regex(/^[0-9a-f]{64}$/, 'expected a SHA-256 digest in hexadecimal');
const publicKey = z.base64url().min(1).max(2000).describe('SPKI, as DER.');

/** A `canary` machine takes the newest release of either ring; any other, the newest released to `all`. */
export const RINGS = ['canary', 'all'] as const;
export const ringSchema = z.enum(RINGS);
export type Ring = z.infer<typeof ringSchema>;

export function newToken(kind: 'admin' | 'viewer' | 'invite' | 'machine'): string {
  return `hookgate_${kind}_${randomBytes(32).toString('hex')}`;
}

export const digestOf = (content: string | Uint8Array) => hash('sha256', content, 'hex');

// Enrolment

/**
 * The policy key rides in the invite, so a sidecar never takes the hub's word for it. Without one: audit only.
 * The hub knows an invite by all of its text, so one that has lost its key enrols no machine.
 */
export const newInvite = (policyKey: string | null) =>
  newToken('invite') + (policyKey ? `.${policyKey}` : '');

export function parseInvite(given: string): { invite: string; policyKey?: string } {
  const [invite, policyKey] = /^hookgate_invite_[0-9a-f]{64}(?:\.([\w-]+))?$/.exec(given.trim()) ?? [];
  if (invite) return { invite, policyKey };
  throw new HookgateError('invalid_request', 'That is not an invite as `hookgate hub invite` prints it.');
}

/** What the audit's key signs to show that whoever enrols holds it. */
export const enrolmentChallenge = (machineToken: string) =>
  Buffer.from(`hookgate enrolment\n${digestOf(machineToken)}\n`);

/** A machine is its audit key. The same request may be sent again, and a new invite renews the same machine. */
export const enrolRequestSchema = z.object({
  token: z
    .string()
    .regex(/^hookgate_machine_[0-9a-f]{64}$/)
    .describe('Made by the sidecar, for its later requests. The hub keeps its digest.'),
  auditKey: publicKey,
  proof: z.base64url().max(200).describe("The audit key's Ed25519 signature of the enrolment challenge."),
  name: nameSchema.describe("The machine's host name."),
  user: nameSchema,
  fleetId: z
    .string()
    .optional()
    .describe('The fleet that it is in. Another one refuses, and keeps its invite.'),
});
export type EnrolRequest = z.infer<typeof enrolRequestSchema>;

const due = count
  .optional()
  .describe("The serial of its ring's release. A new one is a hint to poll at once.");

export const enrolReplySchema = z.object({
  fleetId: z.string(),
  machineId: z.string(),
  ring: ringSchema,
  due,
  lifetimeSeconds: count
    .optional()
    .describe('A short-lived machine expires after this long without contact.'),
});
export type EnrolReply = z.infer<typeof enrolReplySchema>;

// Heartbeat

/** The hub calls a machine silent after ten of these. */
export const HEARTBEAT_SECONDS = 30;

export const hostStateSchema = z.object({
  name: reported(200),
  status: z.enum(['enforcing', 'failing', 'not-connected']),
  problems: z.array(z.object({ level: z.enum(['error', 'warning']), problem: reported(2000) })).max(50),
  source: z
    .enum(['doctor', 'connect', 'settings', 'calls'])
    .optional()
    .describe("What says so: one of those commands, the host's settings, or calls that reached the gateway."),
  asOf: z.iso.datetime().optional().describe('When the command ran, or the last call came.'),
});
export type HostState = z.infer<typeof hostStateSchema>;

export const heartbeatSchema = z.object({
  version: reported(200),
  platform: reported(200),
  hosts: z.array(hostStateSchema).max(50),
  localRevision: reported(200).optional(),
  release: z
    .object({ serial: count, revision: nameSchema })
    .optional()
    .describe('The fleet policy in force.'),
  refusal: z
    .object({ serial: count.optional(), reason: reported(2000) })
    .optional()
    .describe('Why the release on offer was not activated.'),
  auditOnly: z.boolean().describe('It has no policy key, and takes no releases.'),
  backlog: count.describe('Records that the hub has yet to accept.'),
  stopping: z.boolean().optional().describe('Its last word. A short-lived machine is then not missed.'),
  left: z.boolean().optional().describe('Its last word, after `hookgate unenroll`.'),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

export const heartbeatReplySchema = z.object({ ring: ringSchema, due });

// Records

const MAX_SHIPPED_RECORDS = 1000;
/** A larger record is sent as its hash. The hub then raises an alert, and the records after it go on. */
export const MAX_RECORD_BYTES = 8 * 1024 * 1024;

/**
 * The sidecar keeps this durably for each log, starting at 0 and 0, and always takes the hub's reply as its next
 * value, even one that goes back. When a log contradicts what the hub holds, the hub keeps both: it raises an
 * alert, opens another branch and asks for the log from its start. No record is stored twice.
 */
export const cursorSchema = z.object({ branch: count, after: count });
export type Cursor = z.infer<typeof cursorSchema>;

export const shipmentReplySchema = cursorSchema.extend(heartbeatReplySchema.shape);

const treeHash = z.base64().length(44);
const seq = z.int().positive();

/** Send one at every start and every few minutes too, if need be without records and whatever the cursor says. */
export const shipmentSchema = cursorSchema.extend({
  checkpoint: z.string().max(2000).describe("The log's newest, read before the records."),
  sentAt: z.iso
    .datetime()
    .describe('When the checkpoint was read. It tells a late request from a shorter log.'),
  records: z
    .array(
      z.union([
        z.object({ seq, body: z.string() }),
        z.object({ seq, leaf: treeHash }).describe('Stands for a record that is too large to send.'),
      ]),
    )
    .max(MAX_SHIPPED_RECORDS)
    .describe('The next ones after `after` as they are stored, none beyond the checkpoint.'),
  pruned: z
    .object({ size: count, subtrees: z.array(treeHash).max(53) })
    .optional()
    .describe('The frontier of what retention removed, if that goes beyond `after`.'),
});
export type Shipment = z.infer<typeof shipmentSchema>;

// Releases

export const MAX_BUNDLE_BYTES = 16 * 1024 * 1024;
export const RELEASE_NOTE_TYPE = 'hookgate-release+jwt';

/**
 * The payload of a release note: a compact JWS of the type above, signed with the policy key. The bundle's own
 * signature says who made it; the note says where and in what order it applies, which the hub cannot alter.
 */
export const releaseNoteSchema = z.object({
  v: z.literal(1),
  fleetId: z.string(),
  serial: z.int().positive().describe('Greater than that of every earlier release, in any ring.'),
  ring: ringSchema,
  revision: nameSchema,
  digest: sha256.describe('Of the signed bundle.'),
  rollbackTo: z.int().positive().optional().describe('The earlier release whose bundle this brings back.'),
  comment: text(2000).optional(),
});
export type ReleaseNote = z.infer<typeof releaseNoteSchema>;

const note = z.string().max(16_000);
const bundle = z.string().describe('The signed OPA bundle, in base64.');

export const servedReleaseSchema = z.object({ note, bundle });
export type ServedRelease = z.infer<typeof servedReleaseSchema>;

export const policyKeySchema = z.object({ policyKey: publicKey });

/** The first key that the hub is given stays. The reply is a `release`. */
export const publishRequestSchema = policyKeySchema.extend({
  note,
  bundle: bundle.optional().describe('In base64. Not needed if an earlier release has the same digest.'),
});
export type PublishRequest = z.infer<typeof publishRequestSchema>;

export const releaseSchema = releaseNoteSchema.extend({
  note: note.describe('Verify it before signing its digest again.'),
  publishedBy: z.string(),
  publishedAt: z.iso.datetime(),
});
export type Release = z.infer<typeof releaseSchema>;

export const releaseListSchema = z.object({
  fleetId: z.string(),
  policyKey: publicKey.optional(),
  releases: z.array(releaseSchema).describe('Newest first.'),
});
export type ReleaseList = z.infer<typeof releaseListSchema>;

// Approvals that fleet policy reserves for the hub's administrators

export const reservedCallSchema = z.object({
  digest: sha256.describe('The same for each repeat of the call. It is what a grant is for.'),
  call: heldCallSchema,
});
export type ReservedCall = z.infer<typeof reservedCallSchema>;

export const approvalStateSchema = approvalSchema
  .pick({ status: true, requestedAt: true, expiresAt: true, decision: true, earlierRejection: true })
  .extend({ id: z.string().regex(/^[0-9a-f]{20}$/) });
export type ApprovalState = z.infer<typeof approvalStateSchema>;

export const approvalAnswerSchema = z.object({
  approval: approvalStateSchema,
  watched: z.boolean().optional().describe('An administrator is looking, so the call is worth holding.'),
  granted: z.boolean().optional(),
});
export type ApprovalAnswer = z.infer<typeof approvalAnswerSchema>;

export const approvalAnswersSchema = z.object({ approvals: z.array(approvalStateSchema) });
