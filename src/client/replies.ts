import type { PluginHookName } from '../hooks/schemas.js';
import { isObject } from './transport.js';

/** The shapes of the gateway's replies. A reply that fits none is nonsense, and nonsense refuses. */
export type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === 'string';
const flag: Check = (value) => typeof value === 'boolean';
const positive: Check = (value) => Number.isInteger(value) && (value as number) > 0;
const oneOf =
  (...choices: unknown[]): Check =>
  (value) =>
    choices.includes(value);
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const recordOf =
  (check: Check): Check =>
  (value) =>
    isObject(value) && Object.values(value).every(check);
const shape =
  (fields: Record<string, Check>): Check =>
  (value) =>
    isObject(value) && Object.entries(fields).every(([name, check]) => check(value[name]));

const message = optional(text);
const finding = shape({ rule: text, effect: text, reason: text });
const findings: Check = (value) => Array.isArray(value) && value.every(finding);
const result = { status: oneOf('success', 'error'), result: text, resultObject: optional(isObject) };
const whole = shape({ ...result, changed: flag, withheld: flag });
const unchanged = shape({
  status: result.status,
  result: optional(text),
  changed: oneOf(false),
  withheld: oneOf(false),
});
const verdict = (...effects: string[]) =>
  shape({ effect: oneOf(...effects), message, findings, callKey: text });

export const REPLIES = {
  before: verdict('deny', 'pass'),
  beforeWithPrompt: verdict('deny', 'ask', 'pass'),
  permission: verdict('deny', 'ask', 'allow', 'pass'),
  after: (reply: unknown) => unchanged(reply) || whole(reply),
  check: shape({ effect: oneOf('deny', 'ask', 'allow', 'pass'), findings, input: isObject }),
};

const gate = shape({ deny: optional(shape({ message })) });
const operation = shape({ operation: oneOf('allow', 'deny'), message });

export const HOOK_OUTPUTS: Record<PluginHookName, Check> = {
  'chat.headers': shape({ headers: recordOf(text) }),
  'chat.params': shape({ reasoningEffort: optional(text), maxCompletionTokens: optional(positive) }),
  'skill.load.before': operation,
  'skill.load.after': isObject,
  'skill.install.before': operation,
  'skill.install.after': isObject,
  'tool.definition': shape({ description: text, parameters: isObject }),
  'tool.validate.before': gate,
  'permission.ask': shape({ decision: oneOf('ask', 'allow', 'deny') }),
  'tool.execute.before': gate,
  'tool.execute.after': shape(result),
  'shell.execute.before': gate,
  'shell.env': shape({ env: recordOf((value) => value === null || text(value)) }),
  'shell.execute.after': shape(result),
};
