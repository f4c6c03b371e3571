import type { Host } from '../host.js';
import { adapter } from './adapter.js';
import { connect, disconnect } from './connect.js';

export const claudeCode: Host = { name: 'claude-code', title: 'Claude Code', adapter, connect, disconnect };
