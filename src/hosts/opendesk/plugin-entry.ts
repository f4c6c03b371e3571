import { Client, type ClientSettings } from '../../client/index.js';
import { forwardingHooks } from './forwarding.js';

/** `connect` declares it at the top of the file that it installs. */
declare const HOOKGATE_SETTINGS: ClientSettings;

interface Context {
  hooks: { on(name: string, callback: (input: never, output: never) => Promise<unknown>): unknown };
}

export default {
  id: 'hookgate',
  capabilities: ['hook'],
  failureMode: 'closed',

  /** OpenDesk carries on without a plugin whose `setup` throws, so this only registers. */
  setup({ hooks }: Context) {
    const client = new Client(HOOKGATE_SETTINGS);
    for (const [name, callback] of Object.entries(forwardingHooks(client))) {
      try {
        hooks.on(name, callback);
      } catch {
        // Earlier revisions lack some hooks, and throw at a name that they do not know.
      }
    }
    return () => client.close();
  },
};
