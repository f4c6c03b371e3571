const MOST_ENTRIES = 2000;
const KEPT_MS = 100;

/**
 * Remembers a pure function's results for a moment, because one call asks the same thing at each of its stages. It
 * forgets soon, since a short key may be a slice that keeps a whole request alive.
 */
export function recall<Result>(compute: (key: string) => Result): (key: string) => Result {
  const results = new Map<string, Result>();
  let timer: NodeJS.Timeout | undefined;
  function forget(): void {
    results.clear();
    timer = undefined;
  }
  return (key) => {
    const known = results.get(key);
    if (known !== undefined) return known;
    if (results.size === MOST_ENTRIES) results.clear();
    timer ??= setTimeout(forget, KEPT_MS).unref();
    const result = compute(key);
    results.set(key, result);
    return result;
  };
}
