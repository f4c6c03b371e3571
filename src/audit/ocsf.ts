import { pluck } from './fields.js';
import { GAP_EVENT, type AuditRecord } from './record.js';

const API_ACTIVITY = 6003;
const OTHER = 99;

type Choice = [id: number, name: string];
type Control = [action: Choice, disposition: Choice, severity: Choice];

const ACTIVITIES = new Map<string | undefined, Choice>([
  ['read', [2, 'Read']],
  ['search', [2, 'Read']],
  ['list', [2, 'Read']],
  ['fetch', [2, 'Read']],
  ['write', [3, 'Update']],
  ['patch', [3, 'Update']],
  ['delete', [4, 'Delete']],
]);

const ALLOWED: Choice = [1, 'Allowed'];
const DENIED: Choice = [2, 'Denied'];
const OBSERVED: Choice = [3, 'Observed'];
const LOGGED: Choice = [17, 'Logged'];
const INFORMATIONAL: Choice = [1, 'Informational'];
const LOW: Choice = [2, 'Low'];
const MEDIUM: Choice = [3, 'Medium'];

function controlOf({ effect, event, approval, failures }: AuditRecord): Control {
  if (!effect) return [OBSERVED, LOGGED, event === GAP_EVENT ? [4, 'High'] : INFORMATIONAL];
  if (effect === 'ask') return [OBSERVED, [14, 'Delayed'], LOW];
  if (effect !== 'deny')
    return approval?.granted ? [ALLOWED, [8, 'Approved'], LOW] : [ALLOWED, ALLOWED, INFORMATIONAL];
  const failed = failures?.some(({ failureMode }) => failureMode === 'closed');
  return [DENIED, failed ? [27, 'Error'] : [2, 'Blocked'], MEDIUM];
}

const named = (attribute: string, [id, name]: Choice) => ({ [`${attribute}_id`]: id, [attribute]: name });

/** OCSF has no class for tool calls. API Activity with the security control profile comes nearest. */
export function ocsfEventOf(record: AuditRecord): object {
  const { id, logId, seq, time, kind, event, hook, host, user, taskId, callKey, tool, status } = record;
  const operation = event ?? tool ?? hook ?? kind;
  const [activityId, activityName] = ACTIVITIES.get(operation) ?? [OTHER, operation];
  const [action, disposition, severity] = controlOf(record);
  const resources = (type: string, names: string[]) => names.map((name) => ({ type, name }));
  const { subject, findings, exitCode, result, details, workspace, hostTool } = record;
  return {
    category_uid: 6,
    category_name: 'Application Activity',
    class_uid: API_ACTIVITY,
    class_name: 'API Activity',
    activity_id: activityId,
    activity_name: activityName,
    type_uid: API_ACTIVITY * 100 + activityId,
    time: Date.parse(time),
    ...named('severity', severity),
    ...named('action', action),
    ...named('disposition', disposition),
    ...(status && named('status', status === 'success' ? [1, 'Success'] : [2, 'Failure'])),
    message: record.message ?? subject ?? operation,
    metadata: {
      version: '1.4.0',
      profiles: ['security_control'],
      product: { name: 'Hookgate', vendor_name: 'Hookgate' },
      uid: id,
      log_name: logId,
      sequence: seq,
      correlation_uid: callKey,
    },
    actor: { app_name: host ?? 'hookgate', user: user && { name: user }, session: taskId && { uid: taskId } },
    api: { operation, request: callKey && { uid: callKey, data: record.args } },
    src_endpoint: { uid: logId },
    policy: record.policyRevision && { name: 'hookgate', version: record.policyRevision },
    resources: [
      ...resources('file', pluck(record.input?.files, 'path')),
      ...resources('host', pluck(record.input?.network, 'host')),
    ],
    unmapped: { kind, hook, hostTool, workspace, subject, findings, exitCode, result, details },
  };
}
