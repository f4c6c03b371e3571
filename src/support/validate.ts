import type * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { HookgateError } from '../errors.js';

/** One line that names each field at fault. It never repeats a value, which could be a secret. */
export function describeIssues(error: z.ZodError, parent: PropertyKey[] = []): string {
  return error.issues
    .slice(0, 5)
    .map((issue) => `${toDotPath([...parent, ...issue.path]) || 'body'}: ${issue.message}`)
    .join('; ');
}

/** Parses what a caller sent, or throws `invalid_request`. `parent` is the value's place in the request. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  parent?: PropertyKey[],
): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new HookgateError('invalid_request', describeIssues(parsed.error, parent));
  return parsed.data;
}
