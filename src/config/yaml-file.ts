import {
  isMap,
  isNode,
  isScalar,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type YAMLError,
} from 'yaml';
import type * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { HookgateError, messageOf } from '../errors.js';
import { readTextFile } from './text-file.js';

/**
 * Reads and validates a YAML file. Each mistake is reported with its file, line and key. Empty means `{}`.
 * With `numbersAsWritten`, `3.10` and `0755` stay text, since as numbers they would be other words.
 */
export function readYamlFile<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
  { numbersAsWritten = false } = {},
): z.output<Schema> {
  const lineCounter = new LineCounter();
  // The parser does not end a line at a lone CR, so a first comment would swallow the whole file.
  const text = readTextFile(path).replace(/\r(?!\n)/g, '\n');
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number, problem: string) => `${path}:${lineCounter.linePos(offset).line}: ${problem}`;
  const refuse = (problems: string[]) => new HookgateError('invalid_config', problems.join('\n'));

  const lines = text.split('\n');
  const problems = document.errors.map((error) =>
    at(error.pos[0], explain(error, lines[lineCounter.linePos(error.pos[0]).line - 1] ?? '')),
  );
  visit(document, {
    Alias(_key, node) {
      if (!node.resolve(document))
        problems.push(
          at(
            node.range?.[0] ?? 0,
            `*${node.source} names no anchor. Put a value that starts with * in quotes`,
          ),
        );
    },
    Scalar(_key, node) {
      if (numbersAsWritten && typeof node.value === 'number' && String(node.value) !== node.source)
        node.value = node.source;
    },
  });
  if (problems.length > 0) throw refuse(problems);

  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (error) {
    throw refuse([`${path}: ${messageOf(error)}`]);
  }

  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const mistakes = parsed.error.issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys'
      ? issue.keys.map((key) => ({ path: [...issue.path, key], message: 'unknown key' }))
      : issue,
  );
  throw refuse(
    mistakes.map(({ path: keys, message }) =>
      at(offsetOf(document, keys), `${toDotPath(keys) || 'top level'}: ${message}`),
    ),
  );
}

/** The parser's message, unless the cause is one that it does not name. */
function explain({ code, message }: YAMLError, line: string): string {
  if (code === 'MULTIPLE_DOCS') return 'a second document starts here. Remove the ---';
  if (/^ *\t/.test(line)) return 'Tabs are not allowed as indentation';
  // Text that is copied from a web page or a chat has these.
  if (/(^ *|[:-])\u00a0/.test(line)) return 'this line has a no-break space (U+00A0) where a space belongs';
  return message;
}

/** Where a key or list item is written. A key that is missing is placed at its parent. */
function offsetOf(document: Document, keys: PropertyKey[]): number {
  if (keys.length === 0) return 0;
  const parentKeys = keys.slice(0, -1);
  const parent = document.getIn(parentKeys, true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === keys.at(-1))?.key
    : document.getIn(keys, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, parentKeys);
}
