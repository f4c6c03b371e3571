/** Where a secret lies in a string. */
export interface Span {
  kind: string;
  start: number;
  end: number;
}

export type Report = (kind: string, start: number, end: number) => void;

export type Finder = (text: string, report: Report) => void;
