import { claudeCode } from './claude-code/index.js';
import { dsh } from './dsh/index.js';
import type { Host } from './host.js';

export const HOSTS: readonly Host[] = [claudeCode as Host, dsh];
