import type { Token } from './tokens.js';

const SDK = /\b(boto3|aws-sdk|google\.cloud|google-cloud|azure[./]|kubernetes)/;
const STAND_IN = /\b(moto|mock|localstack|Stubber)\b|:4566\b/;
const RESOURCES =
  'bucket|objects?|blobs?|table|dataset|stack|cluster|db_?(instance|cluster|snapshot)|volume|snapshot|function|queue|topic|secret|user|role|repository|hosted_?zone|log_?group|container|namespace\\w*';
const REMOVAL = new RegExp(
  `(^|\\.)(delete_?(${RESOURCES})|terminate_?instances|purge_?queue|schedule_?key_?deletion|begin_?delete)(command)?$`,
  'i',
);
/** A bare `delete()` counts only in a statement that names what it is called on. */
const OWNER = /\b(bucket|objects|object_versions|blob|table|instances?)\b/i;
const MAX_CHAIN = 30;

function hasOwner(tokens: Token[], at: number): boolean {
  const before = tokens.slice(Math.max(0, at - MAX_CHAIN), at + 1);
  const start = before.findLastIndex(({ kind, text }) => kind === 'sign' && /[;\n]/.test(text));
  return before.slice(start + 1).some(({ kind, text }) => kind === 'name' && OWNER.test(text));
}

/** Whether code calls a cloud's SDK to remove something. */
export function destroysInCloud(code: string, tokens: Token[]): boolean {
  if (!SDK.test(code) || STAND_IN.test(code)) return false;
  return tokens.some(
    ({ kind, text }, at) =>
      kind === 'name' &&
      tokens[at + 1]?.text === '(' &&
      tokens[at - 1]?.text !== 'def' &&
      (REMOVAL.test(text) || (/(^|\.)(delete|terminate)$/.test(text) && hasOwner(tokens, at))),
  );
}
