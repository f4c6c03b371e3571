import { isLiteral, looksGenerated, REFERENCE } from './likelihood.js';
import { PROGRAM_OPTIONS, SECRET_NAME } from './names.js';
import { findPrivateKeys } from './private-key.js';
import { PROVIDER_TOKENS } from './providers.js';

export type Report = (kind: string, start: number, end: number) => void;

export interface Rule {
  /** A pattern, in any letter case, without which the rule finds nothing. */
  clue: string;
  find: (text: string, report: Report) => void;
  /** Whether a find is sure enough to be kept from the model. Without this, it never is. */
  certain?: (secret: string) => boolean;
}

/**
 * The secret is the last group that took part in the match, and ends where the match does. No pattern may
 * fail after an unbounded scan, which would take quadratic time: match loosely, and let `kindOf` decline.
 */
function matching(
  source: string,
  flags: string,
  kindOf: (secret: string, match: RegExpExecArray) => string | false | undefined,
): Rule['find'] {
  const pattern = new RegExp(source, `g${flags}`);
  return (text, report) => {
    pattern.lastIndex = 0;
    for (let match; (match = pattern.exec(text));) {
      const secret = match.findLast((group) => group !== undefined)!;
      const kind = secret && kindOf(secret, match);
      if (kind) report(kind, pattern.lastIndex - secret.length, pattern.lastIndex);
    }
  };
}

const literal = (kind: string) => (secret: string) => isLiteral(secret) && kind;
const always = () => true;

/** Ends at whatever a shell would read as the end of a word or the start of a substitution. */
const BARE = String.raw`[^\s"'\x60;&|<>()\\]*[^\s"'\x60;&|<>()\\,$]`;
/** Spaces or operators, but not both: that is more likely the text between two strings. */
const quoted = (quote: string) =>
  String.raw`\\?${quote}(?!${REFERENCE}|[\s,;)])((?:[^\s${quote}\\\x60$]|\$(?!\()|\\[^\s${quote}]){1,200}|[^\n${quote}\\\x60;&|<>(]{1,200})(?=\\?${quote})`;
const VALUE = String.raw`(?:${quoted('"')}|${quoted("'")}|(?:\\?["'])?(?!${REFERENCE}|[=:[{]|--)(${BARE}))`;
const NOT_AN_OPTION = '(?!-)';
const ASSIGN = String.raw`(?:\\?["']\]?)?(?:[ \t]{0,40}(?::=|=>|:)[ \t]{0,40}|=|[ \t]{1,40}=[ \t]{1,40})`;
const SCHEME = String.raw`(?:bearer|basic|token|digest|negotiate|apikey|bot)[ \t]{1,8}`;

const PROVIDERS = Object.entries(PROVIDER_TOKENS).map(
  ([kind, source]) => [kind, new RegExp(`^(?:${source})`)] as const,
);
const ANY_PROVIDER = Object.values(PROVIDER_TOKENS).join('|');

/** The claims of the sample tokens that JWT tutorials share start with `{"sub":"1234567890"`. */
const SAMPLE_CLAIMS = '.eyJzdWIiOiIxMjM0NTY3ODkwI';

function assignedKind(secret: string, match: RegExpExecArray): string | false {
  const isCall = match.input[match.index + match[0].length] === '(' && /^[\w.$]+$/.test(secret);
  return !isCall && isLiteral(secret) && (/^p/i.test(match[0]) ? 'password' : 'secret');
}

/** Where two rules find the same text, the earlier one names its kind. */
export const RULES: Rule[] = [
  { clue: 'private key', find: findPrivateKeys, certain: always },
  {
    clue: ANY_PROVIDER,
    find: matching(ANY_PROVIDER, '', (token) => PROVIDERS.find(([, shape]) => shape.test(token))?.[0]),
    certain: always,
  },
  {
    clue: 'eyJ',
    find: matching(
      String.raw`eyJ[\w-]{8,}(?:\.[\w-]*){0,4}(?<!\.)`,
      '',
      (token) => /^[\w-]+\.(?:ey[\w-]+|[\w-]*\.[\w-]+\.[\w-]+)\.[\w-]{8}/.test(token) && 'jwt',
    ),
    certain: (token) => !token.includes(SAMPLE_CLAIMS),
  },
  {
    clue: '/services/|/webhooks/',
    find: matching(
      String.raw`(?:hooks\.slack\.com/services/\w{1,20}/\w{1,20}|discord(?:app)?\.com/api/webhooks/\d{1,24})/([\w-]{20,})`,
      '',
      () => 'webhook',
    ),
    certain: always,
  },
  {
    clue: '://',
    find: matching(
      String.raw`://(?:[^\s/:?#"'\x60\\;|<>]{0,128}:([^\s/?#"'\x60\\;|<>]{1,512})|([\w-]{20,512}))(?=@[\w[$])`,
      '',
      literal('url-password'),
    ),
    certain: (password) => looksGenerated(password, 8) || /^(?=.*\d)(?=.*[a-z]).{12}/i.test(password),
  },
  {
    clue: 'authorization|bearer',
    find: matching(
      String.raw`authorization${ASSIGN}(?:\\?["'])?(?:${SCHEME})?(?!${REFERENCE})(${BARE})|bearer[ \t]{1,8}(?=[\w.~+/-]{0,15}\d|[\w.~+/-]{16})([\w.~+/=-]{6,})`,
      'i',
      literal('authorization'),
    ),
    certain: looksGenerated,
  },
  {
    clue: 'cookie',
    find: matching(
      String.raw`cookie(?:${ASSIGN}|(?<=--cookie) )(?:\\?["'])?(${BARE}(?:; ?[\w.-]{1,80}=${BARE}){0,60})`,
      'i',
      literal('cookie'),
    ),
  },
  {
    clue: '[?&](?:sig|key|code|jwt|sess|x-)',
    find: matching(
      String.raw`[?&](?:sig|(?:x-amz-|x-goog-)?signature|key|code|jwt|session(?:_?id)?)=([\w.~%+/=-]{8,})`,
      'i',
      literal('secret'),
    ),
  },
  {
    clue: SECRET_NAME,
    find: matching(
      [
        // Inside a path, the value ends with its segment.
        String.raw`(?:${SECRET_NAME})(?:(?<=/[\w.-]{1,40})[=:]([^\s"'\x60;&|<>()\\/$]*)`,
        // A string that holds one whole assignment.
        String.raw`=(?<=["'][\w-]{1,60}=)(?!${REFERENCE})([^\s"'\x60\\(=]{1,200})(?=["'])`,
        `${ASSIGN}${VALUE}`,
        String.raw`(?<=(?:\s|^)(?:--?(?!no-|ask-|with-)[\w-]{3,40}|aws_secret_access_key|aws_session_token|\S{0,80}_authToken)|(?:login \S{1,80}\s{1,8}|identified by )password)[ \t]{1,8}${NOT_AN_OPTION}${VALUE}`,
        String.raw`>(?<=<\w{1,40}>)([^\s<>]{1,200})(?=</))`,
      ].join('|'),
      'i',
      assignedKind,
    ),
    certain: (secret) => looksGenerated(secret) && !/^[A-Za-z_$]\w*(?:\.[A-Za-z_$]\w*)+$/.test(secret),
  },
  {
    clue: "identified by|password '",
    find: matching(String.raw`(?:identified by|password) (?=')${VALUE}`, 'i', literal('password')),
  },
  ...PROGRAM_OPTIONS.map(({ program, option, joinedOnly, afterUser }) => {
    const gap = joinedOnly ? '' : '[ =]?';
    const inCommand = String.raw`(?<=\b(?:${program})(?:\.exe)?(?= )(?:[^\n;|&]|\\\n|&(?=\w)){1,400})`;
    const value = afterUser
      ? String.raw`(?:"[^\s:"]{0,128}:([^\n"\x60(]{1,200})(?=")|'[^\s:']{0,128}:([^\n']{1,200})(?=')|[^\s:]{0,128}:${VALUE})`
      : NOT_AN_OPTION + VALUE;
    const find = matching(` (?:${option})${inCommand}${gap}${value}`, '', literal('password'));
    const named = new RegExp(program);
    return {
      clue: ` (?:${option})`,
      find: (text: string, report: Report) => (named.test(text) ? find(text, report) : undefined),
    };
  }),
];
