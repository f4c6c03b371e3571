export interface PatchedFile {
  path: string;
  op: 'write' | 'delete';
}

/** The files that a unified diff, or a patch in the `*** Begin Patch` format, changes. */
export function patchedFiles(patch: string): PatchedFile[] {
  const files: PatchedFile[] = [];
  const add = (op: PatchedFile['op'], path = '') => {
    if (path && path !== '/dev/null') files.push({ path, op });
  };
  const inDiff = (header: string) =>
    header
      .slice(4)
      .split('\t')[0]
      ?.trim()
      .replace(/^"(.*)"$/, '$1')
      .replace(/^[ab]\//, '');
  const lines = patch.split(/\r?\n/);
  lines.forEach((line, at) => {
    const [, verb, path] =
      /^\s*(?:\*\*\* )(Add File|Update File|Delete File|Move to):(.*)/.exec(line) ??
      /^(rename from|rename to|copy to) (.*)/.exec(line) ??
      [];
    const isLeaving =
      verb === 'Delete File' ||
      verb === 'rename from' ||
      (verb === 'Update File' && lines[at + 1]?.includes('*** Move to:'));
    if (verb) add(isLeaving ? 'delete' : 'write', path?.trim());
    const previous = lines[at - 1];
    if (!line.startsWith('+++ ') || !previous?.startsWith('--- ')) return;
    if (inDiff(line) === '/dev/null') add('delete', inDiff(previous));
    else add('write', inDiff(line));
  });
  return files;
}
