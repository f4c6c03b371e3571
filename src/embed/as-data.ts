const text = new TextDecoder();

/**
 * A copy that JSON can carry, and that leaves out nothing a model could be shown. Throws for a value that cannot
 * be read without using it up.
 */
export function asData(value: unknown): unknown {
  const json = JSON.stringify(value, function (this: Record<string, unknown>, key, converted: unknown) {
    // A Buffer has already turned itself into numbers, in which no secret would be found.
    const original = this[key];
    return ArrayBuffer.isView(original) ? text.decode(original as Uint8Array) : visible(converted);
  });
  return json === undefined ? undefined : JSON.parse(json);
}

function visible(value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  if (value instanceof ArrayBuffer) return text.decode(value);
  if (value instanceof Map || value instanceof Set) return [...value];
  if (value instanceof Error) return { ...(value as object), message: value.message, cause: value.cause };
  if (Symbol.asyncIterator in value || 'arrayBuffer' in value || isPromiseOrIterator(value))
    throw new Error('a stream, a response, an iterator or a promise cannot be checked. Read it first.');
  return value;
}

function isPromiseOrIterator(value: { then?: unknown; next?: unknown }): boolean {
  return typeof value.then === 'function' || typeof value.next === 'function';
}
