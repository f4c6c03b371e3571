/** Where a secret lies in a string. */
export interface Span {
  kind: string;
  start: number;
  end: number;
}

export type Report = (kind: string, start: number, end: number) => void;

/** Reports the secrets of a match that starts at `position`, if one does. Gives the position to go on from. */
export type Reader = (position: number) => number;

export interface Finder {
  /** The pattern that each of its matches starts with. */
  source: string;
  readerOf(text: string, report: Report): Reader;
}
