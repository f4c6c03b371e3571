import { claudeCode } from './claude-code/index.js';
import { codex } from './codex/index.js';
import { dsh } from './dsh/index.js';
import { geminiCli } from './gemini-cli/index.js';
import type { Host } from './host.js';
import { opencode } from './opencode/index.js';
import { opendesk } from './opendesk/index.js';

export const HOSTS: readonly Host[] = [claudeCode, codex, geminiCli, opencode, dsh, opendesk];
