/** Wording that marks a value as an illustration. */
const EXAMPLE = /example|placeholder|changeme|redacted|your[-_ ]|x{6}|\*{3}|\.{3}|[<>{}]/i;

/** Parts of the samples that RFCs 6749, 6750 and 7617, GitHub, Stripe, Telegram and JWT tutorials print. */
const PUBLISHED =
  /2YotnFZFEjr1|tGzv3JOkF0XG|czZCaGRSa3F0|mF_9\.B5f|QWxhZGRpbjpv|16C7e42F292c|4eC39HqLyjWD|ABC-DEF1234|\.eyJzdWIiOiIxMjM0NTY3ODkwI/;

export function isExample(value: string): boolean {
  return EXAMPLE.test(value) || PUBLISHED.test(value);
}

const WORDS = /[A-Z]?[a-z]{3,}|(?<![^\W_])[A-Z]+(?![^\W_])|[\W_]/g;

/** Generated values switch between digits, lower and upper case far more often than names and paths do. */
export function looksGenerated(value: string, minimumLength = 16): boolean {
  if (value.length < minimumLength) return false;
  const sample = Math.min(value.length, 128);
  let switches = 0;
  let previous = '';
  for (let index = 0; index < sample; index++) {
    const current = classOf(value.charAt(index));
    if (current === ' ') return false;
    const startsWord = previous === 'A' && current === 'a';
    if (current && previous && current !== previous && !startsWord) switches++;
    previous = current;
  }
  if (switches >= sample * (/\d/.test(value) ? 0.22 : 0.3)) return true;
  // By chance some switch less, but they still hold next to no words.
  return switches >= 3 && value.slice(0, sample).replace(WORDS, '').length >= sample * 0.45;
}

function classOf(character: string): string {
  if (character >= 'a' && character <= 'z') return 'a';
  if (character >= 'A' && character <= 'Z') return 'A';
  if (character >= '0' && character <= '9') return '0';
  return character === ' ' ? ' ' : '';
}

/** How a value starts when it says where a secret is kept: a variable, a substitution, a path or a URL. */
export const REFERENCE = String.raw`\$[({]|\$(?:[A-Za-z:]{1,40}|[A-Za-z\d:]{0,40}_\w{0,60})(?![\w!#%*+=?@^$])|id=|\x60|\{\{|%\w{1,80}%|[~.]\.?[/\\]|[A-Za-z]:[/\\]|@[/~.]|[a-z]{2,12}://|/(?![\w+/]{20})`;

const STARTS_WITH_REFERENCE = new RegExp(`^(?:${REFERENCE})`);
const KEYWORD = /^(?:true|false|null|none|nil|undefined|yes|no|string|bearer|basic)$/i;

/** Whether what stands in a secret's place could be the secret itself. */
export function isLiteral(value: string): boolean {
  if (value === '' || KEYWORD.test(value) || STARTS_WITH_REFERENCE.test(value)) return false;
  // One base64 key in 64 starts with a slash.
  return !value.startsWith('/') || (!value.includes('.') && looksGenerated(value));
}
