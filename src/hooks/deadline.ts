/** Stops waiting for `work` after `milliseconds`. A value that is not a promise costs no timer. */
export async function withinDeadline<Value>(
  work: Value | PromiseLike<Value>,
  milliseconds: number,
): Promise<Value> {
  if (typeof (work as PromiseLike<Value> | undefined)?.then !== 'function') return work;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer within ${milliseconds} ms`)), milliseconds);
    Promise.resolve(work)
      .finally(() => clearTimeout(timer))
      .then(resolve, reject);
  });
}
