/** The words of a table that is written as one string. */
export function list(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}

export function setOf(text: string): ReadonlySet<string> {
  return new Set(list(text));
}

/** What follows the last slash, trailing slashes aside. */
export function lastSegment(path: string): string {
  let end = path.length;
  while (end > 1 && path[end - 1] === '/') end--;
  return path.slice(path.lastIndexOf('/', end - 1) + 1, end);
}

/** The text before and after the first `separator`. The second is absent when there is none. */
export function splitOnce(text: string, separator: string): [string, string?] {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + separator.length)];
}

const CREDENTIAL_NAME =
  /(^|_)(token|secret|password|passwd|pass|credentials?|apikey|pat)$|_key$|secret_|pgpassword/i;
const HARMLESS_NAME =
  /(public|publishable|cache|sort|primary|partition|idempotency)_key$|_(file|path|dir|name|id|arn)$/i;

/** Whether an environment variable of this name usually holds a credential. */
export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(name) && !HARMLESS_NAME.test(name) && name === name.toUpperCase();
}
