export const EXPORT_FORMATS = ['jsonl', 'csv', 'ocsf', 'opa'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];
