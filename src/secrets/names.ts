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

/** The kind of secret that a field or option of this name holds, if it holds one. */
export function kindNamedBy(name: string): string | undefined {
  return ANY_NAME.test(name) ? NAMES.find(([, ending]) => ending.test(name))?.[0] : undefined;
}

/** Options that take a secret only for these programs: elsewhere `-p` is a port and `-u` a user. */
export const PROGRAM_OPTIONS = [
  { program: '(?:mysql|mariadb)[a-z-]{0,8}|7z[az]?|unrar', option: '-p', joinedOnly: true },
  { program: 'sshpass|mongo(?:sh|dump|restore|export|import)?|login', option: '-p' },
  { program: 'redis-cli', option: '-a' },
  { program: 'sqlcmd|zip|mosquitto_[ps]ub', option: '-P' },
  { program: 'ldap[a-z]{3,6}', option: '-w' },
  { program: 'curl', option: '-[a-zA-Z]{0,6}[uU]|--(?:proxy-)?user', afterUser: true },
  { program: 'curl', option: '-b' },
];
