/** Resolves a name as OpenDesk does: `=` for `-`, no toolset, any letter case, and one slip of the pen. */
export function looseNames(fullNames: string[]): (written: string) => string | undefined {
  const spellings = new Map<string, string>();
  for (const name of fullNames)
    for (const spelling of [name, name.slice(name.lastIndexOf('-') + 1)])
      spellings.set(spelling.toLowerCase(), name);

  return (written) => {
    const name = written.replaceAll('=', '-').toLowerCase();
    if (spellings.has(name)) return spellings.get(name);
    for (const [spelling, fullName] of spellings) if (isOneEditApart(name, spelling)) return fullName;
    return undefined;
  };
}

function isOneEditApart(a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > 1) return false;
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const restsMatch = (skipA: number, skipB: number) => a.slice(at + skipA) === b.slice(at + skipB);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at] && restsMatch(2, 2);
  return swapped || restsMatch(1, 1) || restsMatch(1, 0) || restsMatch(0, 1);
}
