type Data = Record<string, unknown>;

/** Arrays and plain objects. Anything else, such as a Zod schema, is shared and never copied or frozen. */
function isData(value: unknown): value is Data {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === Array.prototype || prototype === null;
}

export function copyData<Value>(value: Value): Value {
  if (!isData(value)) return value;
  if (Array.isArray(value)) return value.map(copyData) as Value;
  // Spreading first makes a `__proto__` key an own property, so assigning to it below stays harmless.
  const copy: Data = { ...value };
  for (const key in copy) copy[key] = copyData(copy[key]);
  return copy as Value;
}

export function freezeData<Value>(value: Value): Value {
  if (isData(value) && !Object.isFrozen(value))
    for (const member of Object.values(Object.freeze(value))) freezeData(member);
  return value;
}
