import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import type { Machine } from '../hosts/connection.js';
import { runManager, type ServiceManager } from './manager.js';

const LABEL = 'hookgate.gateway';

const domain = () => `gui/${process.getuid?.()}`;
const logFile = ({ state }: Machine) => state.file('gateway.log');
const string = (text: string) =>
  `<string>${text.replaceAll(/[&<>]/g, (character) => `&#${character.codePointAt(0)};`)}</string>`;

export const launchd: ServiceManager = {
  file: ({ home }) => join(home, 'Library/LaunchAgents', `${LABEL}.plist`),

  render: ({ command, path }, machine) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(LABEL)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join('\n    ')}
  </array>
  <key>EnvironmentVariables</key>
  <dict><key>PATH</key>${string(path)}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>2</integer>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardOutPath</key>${string(logFile(machine))}
  <key>StandardErrorPath</key>${string(logFile(machine))}
</dict>
</plist>
`,

  start(machine) {
    // launchd keeps the definition that it loaded, so a changed one has to be unloaded first.
    this.stop(machine);
    runManager(machine, 'launchctl', 'bootstrap', domain(), this.file(machine));
  },
  stop(machine) {
    const service = `${domain()}/${LABEL}`;
    const isLoaded =
      spawnSync('launchctl', ['print', service], { env: machine.env, stdio: 'ignore' }).status === 0;
    if (isLoaded) runManager(machine, 'launchctl', 'bootout', service);
  },
  logs: (machine) => `tail '${logFile(machine)}'`,
};
