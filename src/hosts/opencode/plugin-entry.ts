import { dirname } from 'node:path';
import { Client, tokenPath, type ClientSettings } from '../../client/index.js';
import { markLoaded } from './plugin/load-mark.js';
import { hooksForV1, type ContextV1 } from './plugin/v1.js';
import { registerForV2, type ContextV2 } from './plugin/v2.js';

/** `connect` declares it at the top of the file that it installs. */
declare const HOOKGATE_SETTINGS: ClientSettings;

// OpenCode runs its tools unguarded when a plugin fails to load, so nothing here touches the gateway.
const client = new Client(HOOKGATE_SETTINGS);

/** 1.x calls `server` and 2.x calls `setup`. 1.x drops a file that exports anything else. */
export default {
  id: 'hookgate',

  server(context: ContextV1) {
    const hooks = hooksForV1(client, context, dirname(tokenPath(HOOKGATE_SETTINGS)));
    markLoaded(context.directory);
    return Promise.resolve(hooks);
  },

  async setup(context: ContextV2) {
    await registerForV2(client, context);
    markLoaded(context.location.directory);
  },
};
