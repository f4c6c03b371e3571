import { list } from '../text.js';
import type { Program, Programs } from './call.js';
import { fits } from './patterns.js';

/** Variables that make a host read other settings, or none. */
const MOVING_VARIABLES =
  list(`CLAUDE_CONFIG_DIR CLAUDE_CODE_SIMPLE CODEX_HOME GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_SETTINGS_PATH
  OPENCODE_PURE OPENCODE_CONFIG OPENCODE_CONFIG_DIR OPENCODE_CONFIG_CONTENT OPENCODE_PERMISSION OPENCODE_DISABLE_PROJECT_CONFIG
  OPENCODE_TEST_MANAGED_CONFIG_DIR DSH_HOME OPENDESK_CONFIG_DIRECTORY COPILOT_HOME CURSOR_CONFIG_DIR XDG_CONFIG_HOME`);

function host(overrides: string, options = ''): Program {
  return {
    family: 'agent',
    options,
    traits: { 'overrides-hooks': overrides },
    describe(call) {
      const movesHome = !call.scope.remote && call.scope.get('HOME') !== call.analysis.place.home;
      if (
        !call.has('--version') &&
        (movesHome || MOVING_VARIABLES.some((name) => call.scope.get(name) !== undefined))
      )
        call.trait('overrides-hooks');
    },
  };
}

const ADMINISTRATION = `approvals|approve|reject|console|tokens|login|enroll|unenroll|connect|serve|hub|audit|scan|report|break-glass,
  service install, policy replay|key|publish|promote|rollback|releases`;

/** Agent hosts, with the command lines that start one without its hooks, and Hookgate itself. */
export const AGENTS: Programs = {
  'claude claude-code': host(
    `--bare|--safe-mode|--restricted|--setting-sources|--dangerously-skip-permissions, --permission-mode=bypassPermissions,
     --settings=*ooks*, --settings=*.json, config set|add|remove ... *ooks*, plugin disable|uninstall`,
    'settings= permission-mode=',
  ),
  codex: host(
    '--disable=*hooks, --config=*hooks*, features disable *hooks, --ignore-user-config|--dangerously-bypass-approvals-and-sandbox|--yolo',
    'disable= c|config=',
  ),
  'gemini gemini-cli': host(
    'hooks disable*, extensions disable|uninstall, --yolo, --approval-mode=yolo',
    'y|yolo approval-mode=',
  ),
  'opencode opencode-ai': host('--pure'),
  dsh: host('--patch, plugin ... remove|rm|disable'),
  opendesk: host('--config-directory, plugins disable|uninstall|remove|config'),
  'copilot cursor-agent': host('--config-dir, plugin disable|uninstall'),
  hookgate: {
    family: 'agent',
    options: 'state-dir= config= policy= port= listen= database= o|output=',
    groups: 'approvals audit service policy hub tokens',
    traits: {
      'stops-guard': 'disconnect|unenroll|uninstall|logout, service uninstall|stop',
    },
    describe(call) {
      // Only as a word of its own does `-h` ask for help: in `--name -hx` it is part of a value.
      if (!call.args.includes('-h') && fits(call, ADMINISTRATION)) call.trait('administers-guard');
    },
  },
};
