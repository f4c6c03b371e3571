import { setImmediate as nextTurn } from 'node:timers/promises';
import { stringify } from 'csv-stringify/sync';
import { pluck } from './fields.js';
import { ocsfEventOf } from './ocsf.js';
import type { AuditReader, StreamFilter } from './reader.js';
import { readRecord, type AuditRecord, type StoredRecord } from './record.js';
import type { ExportFormat } from './format-names.js';

const CSV_HEADER =
  'seq,time,kind,event,hook,host,user,workspace,taskId,callKey,tool,hostTool,' +
  'subject,effect,rules,message,paths,networkHosts,status,exitCode,policyRevision,fleetRevision,logId,id';

/** A spreadsheet runs a cell that starts with one of these, and some trim the cell first. */
const FORMULA = /^[\s\p{Cc}\p{Cf}]*[=+\-@＝＋－＠]|^[\t\r]/u;

function csvRows(records: AuditRecord[]): string {
  const rows = records.map((record) => ({
    ...record,
    rules: pluck(record.findings, 'rule').join(' '),
    paths: pluck(record.input?.files, 'path').join('\n'),
    networkHosts: pluck(record.input?.network, 'host').join(' '),
  }));
  return stringify(rows, {
    columns: CSV_HEADER.split(','),
    // Quoting everything keeps a cell whole in a spreadsheet that also splits at semicolons or tabs.
    quoted_string: true,
    record_delimiter: 'windows',
    cast: { string: (text) => (FORMULA.test(text) ? `'${text}` : text) },
  });
}

/** Only decisions have a place in an OPA decision log. */
function opaDecisionOf(record: AuditRecord): object | undefined {
  if (record.kind !== 'decision') return undefined;
  const { id, time, logId, host, user, hook, tool, input, effect, findings, policyRevision } = record;
  return {
    decision_id: id,
    timestamp: time,
    path: 'hookgate/decision',
    labels: { app: 'hookgate', id: logId },
    bundles: policyRevision && { hookgate: { revision: policyRevision } },
    input: input ?? { hook, host, user, tool },
    result: { effect, findings },
  };
}

function jsonLines(convert: (record: AuditRecord) => object | undefined) {
  return (records: StoredRecord[]) =>
    records
      .map((stored) => convert(readRecord(stored)))
      .map((converted) => (converted ? `${JSON.stringify(converted)}\n` : ''))
      .join('');
}

interface Format {
  contentType: string;
  header?: string;
  lines(records: StoredRecord[]): string;
}

/** In the gateway, verdicts get their turn in between. */
const RECORDS_PER_TURN = 25;
const NDJSON = 'application/x-ndjson';

export const FORMATS: Record<ExportFormat, Format> = {
  // The stored text, byte for byte, which is what makes an export verifiable.
  jsonl: { contentType: NDJSON, lines: (records) => records.map(({ body }) => `${body}\n`).join('') },
  csv: {
    contentType: 'text/csv; charset=utf-8',
    header: `${CSV_HEADER}\r\n`,
    lines: (records) => csvRows(records.map(readRecord)),
  },
  ocsf: { contentType: NDJSON, lines: jsonLines(ocsfEventOf) },
  opa: { contentType: NDJSON, lines: jsonLines(opaDecisionOf) },
};

export async function* exportText(
  reader: AuditReader,
  format: ExportFormat,
  filter?: StreamFilter,
): AsyncGenerator<string> {
  const { header } = FORMATS[format];
  if (header) yield header;
  for await (const batch of reader.batches(filter))
    while (batch.length > 0) {
      yield FORMATS[format].lines(batch.splice(0, RECORDS_PER_TURN));
      await nextTurn();
    }
}
