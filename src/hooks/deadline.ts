/** This share of a deadline is timed apart, so that work is not blamed when something else held up the thread. */
const LAST_SHARE = 0.1;

/** Stops waiting for `work` after `milliseconds`. A value that is not a promise costs no timer. */
export function withinDeadline<Value>(
  work: Value | PromiseLike<Value>,
  milliseconds: number,
): Value | Promise<Value> {
  if (typeof (work as PromiseLike<Value> | undefined)?.then !== 'function') return work as Value;
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(new Error(`no answer within ${milliseconds} ms`));
    const last = Math.round(milliseconds * LAST_SHARE);
    let timer = setTimeout(() => (timer = setTimeout(giveUp, last)), milliseconds - last);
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
