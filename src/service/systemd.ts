import { join } from 'node:path';
import { runManager, type ServiceManager } from './manager.js';

const UNIT = 'hookgate.service';

/** systemd reads C escapes between double quotes, and `%` anywhere. */
const quote = (word: string) => JSON.stringify(word).replaceAll('%', '%%');
/** It also expands variables in a command's arguments, though not in the program's path. */
const commandWord = (word: string, index: number) =>
  index ? quote(word).replaceAll('$', '$$$$') : quote(word);

export const systemd: ServiceManager = {
  file: ({ env, home }) => join(env.XDG_CONFIG_HOME || join(home, '.config'), 'systemd/user', UNIT),

  render: ({ command, path }) => `[Unit]
Description=Hookgate policy and audit gateway
# Agents are refused while it is down, so never give up on restarting it.
StartLimitIntervalSec=0

[Service]
ExecStart=${command.map(commandWord).join(' ')}
Environment=${quote(`PATH=${path}`)}
Restart=always
RestartSec=2

[Install]
WantedBy=default.target
`,

  start(machine) {
    for (const args of [['daemon-reload'], ['enable', UNIT], ['restart', UNIT]])
      runManager(machine, 'systemctl', '--user', ...args);
  },
  stop: (machine) => runManager(machine, 'systemctl', '--user', 'disable', '--now', UNIT),
  logs: () => `journalctl --user -u ${UNIT}`,
};
