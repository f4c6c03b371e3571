/** Large enough to gain, and small enough that the audit writes one group while the next is judged. */
const GROUP_SIZE = 16;

let gathering: { size: number; start: Promise<void> } | undefined;

/**
 * Holds a request until those that arrived with it have been read. They then pass through each stage together,
 * which keeps the stage's code in the processor's cache.
 */
export function nextTurn(): Promise<void> {
  if (!gathering || gathering.size === GROUP_SIZE) {
    const start = new Promise<void>((resolve) =>
      setImmediate(() => {
        gathering = undefined;
        resolve();
      }),
    );
    gathering = { size: 0, start };
  }
  gathering.size++;
  return gathering.start;
}
