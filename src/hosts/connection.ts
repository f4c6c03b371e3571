import type { StateDirectory } from '../state.js';

export const USER_HEADER = 'x-hookgate-user';
export const HOME_HEADER = 'x-hookgate-home';

/** A host waits longer than our client, so that it is always our client that gives up, and refuses. */
export { CLIENT_DEADLINE_SECONDS } from '../client/transport.js';
export const HOST_DEADLINE_SECONDS = 60;

/** The account whose host is being wired. */
export interface Machine {
  state: StateDirectory;
  user: string;
  home: string;
  env: NodeJS.ProcessEnv;
}

export interface Connection extends Machine {
  /** A gateway that has answered a probe. */
  url: string;
}

export function connectionHeaders({ state, user, home }: Machine): Record<string, string> {
  return {
    authorization: `Bearer ${state.token('agent')}`,
    // Encoded, because a header holds only ASCII and hosts expand `$NAME` in it.
    [USER_HEADER]: encodeURIComponent(user),
    [HOME_HEADER]: encodeURIComponent(home),
  };
}
