import { userInfo } from 'node:os';

/** A container may run under a user id that has no name. */
export function ownUser(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid-${process.getuid?.()}`;
  }
}
