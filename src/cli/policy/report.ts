import type { Group } from '../../policy/tally.js';
import { printable } from '../../support/printable.js';

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

export function printGroups<Key extends { rule: string }>(
  groups: Group<Key>[],
  label: (group: Key) => string,
): void {
  for (const group of groups) {
    console.log(printable(`${group.rule}  ${label(group)}  ${plural(group.count, 'call')}`));
    const reason = group.examples[0]?.reason;
    if (reason) console.log(`  ${printable(reason)}`);
    for (const { time, host, user, call, seq } of group.examples)
      console.log(
        printable(
          `    ${seq ? `#${seq}  ` : ''}${time.slice(0, 16).replace('T', ' ')}  ${host}  ${user}  ${call}`,
        ),
      );
    console.log();
  }
}

/** Shows progress on standard error: in place on a terminal, and a line every few seconds in a log. */
export function createProgress(): { show(text: () => string): void; clear(): void } {
  const { stderr } = process;
  const intervalMs = stderr.isTTY ? 100 : 2000;
  let shownAt = performance.now();
  return {
    show(text) {
      if (performance.now() - shownAt < intervalMs) return;
      shownAt = performance.now();
      stderr.write(stderr.isTTY ? `\r\x1b[K${text()}` : `${text()}\n`);
    },
    clear() {
      if (stderr.isTTY) stderr.write('\r\x1b[K');
    },
  };
}
