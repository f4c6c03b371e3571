import { hash } from 'node:crypto';
import { recall } from '../support/recall.js';
import type { Caller } from './context.js';

export type Session = Pick<Caller, 'host' | 'user' | 'taskId'>;

const digestOf = recall((json) => hash('sha256', json, 'base64url').slice(0, 22));

/** A digest, so that an agent's long id costs no more memory than a short one. The policy's memory stores these. */
export const keyOf = (...parts: unknown[]) => digestOf(JSON.stringify(parts));

export const sessionKey = ({ host, user, taskId }: Session) => keyOf(host, user, taskId);
