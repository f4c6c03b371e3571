/** Gives a function that starts each piece of work once the one before has ended, well or badly. */
export function oneAtATime(): <Result>(work: () => Result | Promise<Result>) => Promise<Result> {
  let idle: Promise<unknown> = Promise.resolve();
  return (work) => {
    const done = idle.then(work);
    idle = done.catch(() => {});
    return done;
  };
}
