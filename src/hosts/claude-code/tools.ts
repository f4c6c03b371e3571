import * as table from '../tool-table.js';

export const claudeCodeTools = table.toolTable(
  {
    Bash: table.shell(),
    PowerShell: table.shell({ shellType: 'powershell' }),
    Monitor: table.whenGiven('command', table.shell()),
    Workflow: table.whenGiven('script', table.javascript('script')),
    Read: table.file('read', 'file_path'),
    Write: table.file('write', 'file_path'),
    Edit: table.file('write', 'file_path'),
    MultiEdit: table.file('write', 'file_path'),
    NotebookEdit: table.file('write', 'notebook_path'),
    Glob: table.list,
    Grep: table.search(['path'], ['glob']),
    WebFetch: table.fetchUrl,
    Skill: table.skill('skill'),
    ...table.others('Agent', 'Task', 'TodoWrite', 'WebSearch', 'AskUserQuestion', 'ExitPlanMode'),
  },
  table.prefixedMcp,
);
