import * as table from '../tool-table.js';

const read = table.file('read', 'file_path');
const write = table.file('write', 'file_path');

/** A plugin's source comes as one string, or as one for each side that it runs on. */
const definePlugin: table.Translator = (args) => {
  const sides = typeof args.code === 'string' ? { host: args.code } : table.asArguments(args.code);
  return { tool: 'code', language: 'javascript', code: table.strings(sides, Object.keys(sides)).join('\n') };
};

export const dshTools = table.toolTable(
  {
    bash: table.shell({ cwd: ['workdir'] }),
    pwsh: table.shell({ cwd: ['workdir'], shellType: 'powershell' }),
    terminal_send: table.shell({ command: 'text' }),
    run_code: table.javascript('code'),
    workflow: table.whenGiven('script', table.javascript('script')),
    cordis_define: table.whenGiven('code', definePlugin),
    read,
    read_image: read,
    write,
    edit: write,
    audit_export: table.file('write'),
    str_replace_editor: (args, name) => table.file(args.command === 'view' ? 'read' : 'write')(args, name),
    glob: table.list,
    grep: table.search(['path'], ['include']),
    web_fetch: table.fetchUrl,
    skill: table.skill('name'),
    ...table.others('web_search', 'subagent', 'subagent_fork', 'job_output', 'job_kill', 'job_list'),
    ...table.others('todo_write', 'create_goal', 'get_goal', 'update_goal', 'exit_plan_mode', 'ralph'),
    ...table.others('send_message', 'interrupt_agent', 'list_agents', 'policy_check', 'audit_search'),
  },
  table.prefixedMcp,
);
