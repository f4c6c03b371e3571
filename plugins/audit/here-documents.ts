import { type Command, type HereDocBody, parse } from 'unbash';
import { bulkOf } from '../../src/audit/shorten.js';
import { LimitReached } from '../../src/facts/analysis.js';
import { Watchdog } from '../../src/facts/shell/watchdog.js';

const SUBSTITUTION = /\$\(|`/;
const PLAIN_FILE = /^(?!\/(?:dev|proc)\/)(?:[^`()]*\/)?([\w.@+-]+)$/;
const MOST_DOCUMENTS = 100;
/** A command that the parser is slow on is left as it is. A record then keeps only its start and digest. */
const PARSE_DEADLINE_MS = 250;

interface Saved {
  body: HereDocBody;
  fileName: string;
}

/** The here-document that a `cat` or `tee` does nothing with but save in one file. */
function savedBy({ name, args, redirects }: Command): Saved[] {
  if (name?.value !== 'cat' && name?.value !== 'tee') return [];
  const [document, ...others] = redirects.filter((each) => each.type === 'HereDoc');
  if (!document?.closing || others.length > 0) return [];
  const { body, delimiter } = document;
  if (!delimiter?.quoted && SUBSTITUTION.test(body.text)) return [];

  const [file = '', ...more] = [
    ...(name.value === 'tee' ? args.map((word) => (word.type === 'Word' ? word.value : '')) : []),
    ...redirects.flatMap((each) => (each.type === 'HereDoc' ? [] : (each.target?.value ?? ''))),
  ].filter((word) => word !== '/dev/null' && word !== '-a');
  const writes = name.value === 'tee' || redirects.some((each) => /^>[>|]?$/.test(each.operator));
  const fileName = PLAIN_FILE.exec(file)?.[1];
  return writes && fileName && more.length === 0 ? [{ body, fileName }] : [];
}

function parseInTime(command: string) {
  try {
    return new Watchdog(PARSE_DEADLINE_MS).watch(command, () => parse(command));
  } catch (error) {
    if (error instanceof LimitReached) return undefined;
    throw error;
  }
}

function summaryOf(body: string): string {
  const { excerpt, size, digest, redactions = [] } = bulkOf(body);
  return `${excerpt} [${[`${size} bytes`, `sha256 ${digest}`, ...redactions].join(', ')}]\n`;
}

/** Shortens the file contents in a redacted command. Whatever might be run stays, since it is what the call does. */
export function shortenHereDocuments(command: string, longest: number): string {
  if (command.length <= longest || !command.includes('<<')) return command;
  const script = parseInTime(command);
  if (!script || script.errors?.length) return command;
  // The output of a command in a pipeline, group or substitution can go anywhere.
  const saved = script.commands
    .flatMap(({ command: node }) => (node.type === 'AndOr' ? node.commands : [node]))
    .flatMap((node) => (node.type === 'Command' ? savedBy(node) : []))
    .filter(({ body }) => body.text.length > longest)
    .slice(0, MOST_DOCUMENTS);

  let result = '';
  let position = 0;
  for (const { body, fileName } of saved) {
    const around = command.slice(0, body.pos) + command.slice(body.end);
    // A file that is named again may be run, as in `cat > a.sh <<EOF … bash a.sh`.
    const name = new RegExp(String.raw`(?<![\w.-])${fileName.replace(/[.+]/g, '\\$&')}(?![\w.-])`, 'g');
    if (around.match(name)?.length !== 1) continue;
    result += command.slice(position, body.pos) + summaryOf(body.text);
    position = body.end;
  }
  return result + command.slice(position);
}
