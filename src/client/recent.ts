/** A map that drops its oldest entry when full. In-host code has no lru-cache, and refused calls get no closing hook. */
export class Recent<Value> extends Map<string, Value> {
  constructor(private readonly limit = 1000) {
    super();
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    if (this.size >= this.limit) this.delete(this.keys().next().value as string);
    return super.set(key, value);
  }
}

export const keyOf = (...parts: unknown[]) => JSON.stringify(parts);
