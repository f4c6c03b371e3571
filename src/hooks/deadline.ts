/** Stops waiting for `work` after `milliseconds`. A value that is not a promise costs no timer. */
export function withinDeadline<Value>(
  work: Value | PromiseLike<Value>,
  milliseconds: number,
): Value | Promise<Value> {
  if (typeof (work as PromiseLike<Value> | undefined)?.then !== 'function') return work as Value;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer within ${milliseconds} ms`)), milliseconds);
    Promise.resolve(work).then(
      (value) => {
        clearTimeout(timer);
        resolve(value);
      },
      (error: unknown) => {
        clearTimeout(timer);
        reject(error);
      },
    );
  });
}
