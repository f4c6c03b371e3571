import * as table from '../tool-table.js';

const shell = table.shell({ cwd: ['workdir'] });

/** The tools of both 1.x and 2.x. */
export const opencodeTools = table.toolTable({
  bash: shell,
  shell,
  execute: table.whenGiven('code', table.javascript('code')),
  read: table.file('read'),
  write: table.file('write'),
  edit: table.file('write'),
  multiedit: table.file('write'),
  apply_patch: table.patch,
  patch: table.patch,
  glob: table.list,
  grep: table.search(['path'], ['include']),
  webfetch: table.fetchUrl,
  skill: table.skill('name', 'id'),
  ...table.others('task', 'subagent', 'todowrite', 'websearch', 'question', 'invalid'),
});

/** An MCP tool is `<server>_<tool>` with no marker, so this is a guess, for names that no table knows. */
export const opencodeMcpTools = table.toolTable({}, table.mcp(/^([^_]+)_(.+)/s));
