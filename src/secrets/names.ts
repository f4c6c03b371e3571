import { recall } from '../support/recall.js';

/** How the name of a variable, option, header or field ends when it holds a secret. */
export const SECRET_NAME = [
  'pass(?:word|wd|phrase|code|(?<![a-z]pass))',
  'pwd',
  'secret(?:[-_]?key[-_]?base)?',
  'token',
  'credentials?',
  'auth(?<![a-z]auth)',
  'key(?<=(?:api|access|secret|private|account|signing|encryption|master|license|subscription|auth|app|client)[-_.]?key)(?:-data)?',
].join('|');

const NAMES: [kind: string, ending: RegExp][] = [
  ['authorization', /authorization$/i],
  ['cookie', /cookie$/i],
  ['password', /(?:pass(?:word|wd|phrase|code)|(?<![a-z])pass|pwd)$/i],
  ['secret', new RegExp(`(?:${SECRET_NAME})$`, 'i')],
];
const ANY_NAME = new RegExp(`(?:${SECRET_NAME}|authorization|cookie)$`, 'i');

const kindOrNone = recall(
  (name) => (ANY_NAME.test(name) && NAMES.find(([, ending]) => ending.test(name))?.[0]) || '',
);

/** The kind of secret that a field or option of this name holds, if it holds one. */
export function kindNamedBy(name: string): string | undefined {
  return kindOrNone(name) || undefined;
}

/** What may come before the credential in an `Authorization` header. */
export const SCHEME = String.raw`(?:bearer|basic|token|digest|negotiate|ntlm|oauth|ssws|splunk|(?:api|shared)?key|bot)[ \t]{1,8}`;
