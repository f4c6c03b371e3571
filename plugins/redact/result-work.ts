import type { Bulk } from '../../src/audit/record.js';
import { bulkOf } from '../../src/audit/shorten.js';
import type { ToolResult } from '../../src/hooks/schemas.js';
import type { Echoes } from '../../src/secrets/echoes.js';
import type { Redaction, Redactor } from '../../src/secrets/index.js';

export type Content = Pick<ToolResult, 'result' | 'resultObject'>;

/** All that reads a tool's result from end to end. It is the same on the main thread and in the worker. */
export function resultWork(redactor: Redactor) {
  return {
    /** What the model may read, unless that is all of it. */
    forModel(content: Content): { value: Content; redactions: Redaction[] } | undefined {
      const redacted = redactor.forModel(content);
      return redacted.redactions.length > 0 ? redacted : undefined;
    },

    /** What a record keeps. A secret of the arguments can recur unmarked, as in the result of `TOKEN=…; echo $TOKEN`. */
    forRecord(content: string | object, echoes?: Echoes): Bulk {
      const redacted = redactor.forSummary(content, echoes);
      const original = asText(content);
      return bulkOf(redacted === content ? original : asText(redacted), original);
    },
  };
}

export type ResultWork = ReturnType<typeof resultWork>;

const asText = (content: string | object) =>
  typeof content === 'string' ? content : JSON.stringify(content);
