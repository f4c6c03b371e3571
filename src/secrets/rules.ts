import { isLiteral, looksGenerated, REFERENCE } from './likelihood.js';
import { SCHEME, SECRET_NAME } from './names.js';
import { BARE, matching, VALUE } from './patterns.js';
import { PRIVATE_KEYS } from './private-key.js';
import { IN_OPTIONS } from './program-options.js';
import { PROVIDER_TOKENS } from './providers.js';
import type { Finder } from './span.js';

export interface Rule {
  finder: Finder;
  /** Whether a find is sure enough to be kept from the model. Without this, it never is. */
  certain?: (secret: string) => boolean;
}

const literal = (kind: string) => (secret: string) => isLiteral(secret) && kind;
const always = () => true;

const ASSIGN = String.raw`(?:\\{0,3}["']\]?)?(?:[ \t]{0,40}(?::=|=>|:)[ \t]{0,40}|=|[ \t]{1,40}=[ \t]{1,40})`;

const PROVIDER_KINDS = Object.keys(PROVIDER_TOKENS);
/** A group for each kind. */
const ANY_PROVIDER = `(${Object.values(PROVIDER_TOKENS).join(')|(')})`;

function assignedKind(secret: string, { 0: matched, index, input }: RegExpExecArray): string | false {
  const end = index + matched.length;
  const isCall = input[end] === '(' && /^[\w.$]+$/.test(secret);
  const isProse = input[end] === ' ' && /: \.?[a-z]+ [a-z]$/i.test(input.slice(index, end + 2));
  return !isCall && !isProse && isLiteral(secret) && (/^p/i.test(matched) ? 'password' : 'secret');
}

/** Where two rules find the same text, the earlier one names its kind. */
export const RULES: Rule[] = [
  { finder: PRIVATE_KEYS, certain: always },
  {
    finder: matching(ANY_PROVIDER, '', (token, match) => PROVIDER_KINDS[match.indexOf(token, 1) - 1]),
    certain: always,
  },
  {
    finder: matching(
      String.raw`eyJ[\w-]{8,}(?:\.[\w-]*){0,4}(?<!\.)`,
      '',
      (token) => /^[\w-]+\.(?:ey[\w-]+|[\w-]*\.[\w-]+\.[\w-]+)\.[\w-]{8}/.test(token) && 'jwt',
    ),
    certain: always,
  },
  {
    finder: matching(
      String.raw`(?:hooks\.slack\.com/services/\w{1,20}/\w{1,20}|discord(?:app)?\.com/api/webhooks/\d{1,24})/([\w-]{20,})`,
      '',
      () => 'webhook',
    ),
    certain: always,
  },
  {
    finder: matching(
      // A URL that was taken for a path has lost a slash.
      String.raw`://?(?:[^\s/:?#"'\x60\\;|<>]{0,128}:([^\s/?#"'\x60\\;|<>]{1,512})|(?<=//)([\w-]{20,512}))(?=@[\w[$])`,
      '',
      literal('url-password'),
    ),
    certain: (password) => looksGenerated(password, 8) || /^(?=.*\d)(?=.*[a-z]).{12}/i.test(password),
  },
  {
    finder: matching(
      String.raw`authorization${ASSIGN}(?:\\{0,3}["'])?(?:${SCHEME})?(?!${REFERENCE})(${BARE})|bearer[ \t]{1,8}(?=[\w.~+/-]{0,15}\d|[\w.~+/-]{16})([\w.~+/=-]{6,})`,
      'i',
      literal('authorization'),
    ),
    certain: looksGenerated,
  },
  {
    finder: matching(
      String.raw`cookie(?:${ASSIGN}|(?<=--cookie) )(?:\\{0,3}["'])?(${BARE}(?:; ?[\w.-]{1,80}=${BARE}){0,60})`,
      'i',
      literal('cookie'),
    ),
  },
  {
    finder: matching(
      String.raw`[?&](?:sig|(?:x-amz-|x-goog-)?signature|key|code|jwt|session(?:_?id)?)=([\w.~%+/=-]{8,})`,
      'i',
      literal('secret'),
    ),
  },
  {
    finder: matching(
      [
        // Inside a path, the value ends with its segment.
        String.raw`(?:${SECRET_NAME})(?=[\\"'=:> \t])(?:=(?!\\{0,3}["'])(?<=/[\w.-]{1,40}=)([^\s"'\x60;&|<>()\\/$]*)`,
        // A string that holds one whole assignment.
        String.raw`=(?<=["'][\w-]{1,60}=)(?!${REFERENCE})([^\s"'\x60\\(=]{1,200})(?=["'])`,
        String.raw`=(?<=(?:-e|--env|--build-arg)[ =]["']\w{1,60}=)(?!${REFERENCE})([^\n"'\x60\\(;&|]{1,200})(?=["'])`,
        // With a bare colon it may as well be a host and port, an image and tag, or a git refspec.
        String.raw`:(?!=)(?<!/[\w.-]{1,40}:)(?=[a-z_+=-]{0,40}\d)(?!\d{1,5}\b)([\w+=!#%*-]{6,})`,
        String.raw`(?!:[^\s"'=\\])${ASSIGN}${VALUE}`,
        String.raw`(?=[ \t])(?<=(?:\s|^)(?:--?(?!-|no-|ask-|with-)[\w-]{3,40}|aws_secret_access_key|aws_session_token)|_authToken|login \S{1,80}\s{1,8}password)[ \t]{1,8}(?!-)${VALUE}`,
        String.raw`>(?<=<\w{1,40}>)([^\s<>]{1,200})(?=</))`,
      ].join('|'),
      'i',
      assignedKind,
    ),
    certain: (secret) => looksGenerated(secret) && !/^[A-Za-z_$]\w*(?:\.[A-Za-z_$]\w*)+$/.test(secret),
  },
  {
    finder: matching(String.raw`(?:identified by (?=["'])|password (?='))${VALUE}`, 'i', literal('password')),
  },
  { finder: IN_OPTIONS },
];
