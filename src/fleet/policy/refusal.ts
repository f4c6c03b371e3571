export const REFUSAL_KINDS = ['signature', 'other_fleet', 'wrong_ring', 'older', 'altered', 'load'] as const;
export type RefusalKind = (typeof REFUSAL_KINDS)[number];

/** Why a release is not activated. `serial` is known only once its note has been verified. */
export class Refusal extends Error {
  constructor(
    readonly kind: RefusalKind,
    message: string,
    readonly serial?: number,
  ) {
    super(message.slice(0, 1000));
  }
}
