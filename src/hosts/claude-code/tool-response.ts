import type { CallResult } from '../../hooks/pipeline.js';
import type { ToolResult } from '../../hooks/schemas.js';
import { isFields } from '../event-adapter.js';

type Fields = Record<string, unknown>;

/** Fields by which Claude Code checks a replaced response. It sends the original if one of them is off. */
const SHAPE_FIELD = /^(?:status|usage|operation|kind)$|(?:type|mode)$/i;

/** A response taken apart for plugins, with the way to put it together again in the shape that it came in. */
interface Parts extends Omit<ToolResult, 'status'> {
  join(result: string, resultObject: Fields): unknown;
}

/** `result` is the text that the model reads first, and `resultObject` is the rest. */
export function takeApart(response: unknown): Parts {
  if (!isFields(response))
    return { result: typeof response === 'string' ? response : '', join: (result) => result };
  if (Array.isArray(response)) {
    const [first, ...content] = response as unknown[];
    if (!isFields(first) || typeof first.text !== 'string') {
      return { result: '', resultObject: { content: response }, join: (_result, rest) => rest.content ?? [] };
    }
    return {
      result: first.text,
      resultObject: { content },
      join: (text, rest) => [{ type: 'text', text }, rest.content ?? []].flat(),
    };
  }
  if (isFields(response.file) && typeof response.file.content === 'string') {
    const { content, ...file } = response.file;
    return {
      result: content,
      resultObject: { ...response, file },
      join: (text, rest) => ({ ...rest, file: { ...(rest.file as Fields), content: text } }),
    };
  }
  const field = ['stdout', 'result', 'content'].find((name) => typeof response[name] === 'string');
  if (!field) return { result: '', resultObject: response, join: (_result, rest) => rest };
  const { [field]: result, ...resultObject } = response;
  return { result: result as string, resultObject, join: (text, rest) => ({ ...rest, [field]: text }) };
}

export function putTogether(parts: Parts, { result, resultObject, withheld }: CallResult): unknown {
  // With no object to go by, the host still needs one of the right shape, and it must say nothing.
  const rest = resultObject ?? blank(parts.resultObject ?? {}, withheld && !parts.result ? result : '');
  return parts.join(result, rest as Fields);
}

function blank(value: unknown, text: string): unknown {
  if (typeof value === 'string') return text;
  if (Array.isArray(value)) return value.slice(0, text ? 1 : 0).map((item) => blank(item, text));
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [key, SHAPE_FIELD.test(key) ? inner : blank(inner, text)]),
  );
}

/**
 * Stands in for a response that we have not seen. Claude Code ignores the fields that a tool does not have, so
 * this one object has the shape of Bash, Read, Grep, Glob, WebFetch and any MCP tool.
 */
export function noticeForAnyTool(notice: string): Fields {
  const bash = { stdout: notice, stderr: '', interrupted: false };
  const read = {
    type: 'text',
    file: { filePath: '', content: notice, numLines: 1, startLine: 1, totalLines: 1 },
  };
  const search = {
    mode: 'content',
    content: notice,
    filenames: [],
    numFiles: 0,
    truncated: false,
    durationMs: 0,
  };
  const webFetch = { result: notice, url: '', bytes: 0, code: 200, codeText: '' };
  return { ...bash, ...read, ...search, ...webFetch };
}
