import * as table from '../tool-table.js';

/** Hooks see `Bash`; transcripts have the names that the model used. */
export const codexTools = table.toolTable(
  {
    Bash: table.shell(),
    exec_command: table.shell({ command: 'cmd', cwd: ['workdir'] }),
    write_stdin: table.whenGiven('chars', table.shell({ command: 'chars' })),
    apply_patch: table.patch,
    view_image: table.file('read'),
    ...table.others('collaborationspawn_agent', 'update_plan'),
  },
  table.prefixedMcp,
);
