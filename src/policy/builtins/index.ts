import { sprintf } from './sprintf.js';
import type { Value } from './values.js';

/** `this.now` is the time of the input that is being evaluated. */
export type Builtin = (this: { now: string }, ...args: Value[]) => Value;

/** The built-ins that a compiled policy leaves to its host. */
export const BUILTINS: Record<string, Builtin> = { sprintf };
