import type { Context } from '@deepseek-ai/cordis';
import type { Client } from '../../../client/index.js';
import { auditExport } from './audit-export.js';
import { auditSearch } from './audit-search.js';
import { policyCheck } from './policy-check.js';

/** The `config` of our row in the patch file. */
export interface ToolOptions {
  /** Whether `audit_export` offers `run_in_background`. It does unless this is `false`. */
  enableRunInBackground?: boolean;
}

export async function registerAgentTools(ctx: Context, client: Client, options: ToolOptions): Promise<void> {
  const { defineTool } = await import('@deepseek-ai/dsh-tools');
  ctx.tools.register(policyCheck(defineTool, client));
  ctx.tools.register(auditSearch(defineTool, client));
  ctx.inject(['fs'], (scope) => {
    scope.tools.register(auditExport(defineTool, client, scope, options.enableRunInBackground !== false));
  });
}
