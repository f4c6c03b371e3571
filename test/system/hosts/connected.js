import { scratchMachine } from '../../support/cli.js';
import { startGateway } from '../../support/gateway.js';

/** Put together here, so that no scanner takes this file for a leak. */
export const DUMMY_SECRET = ['ghp', 'R7kq2LmX9vTb4NcW8yHd3FsJ6aZe1UgP5oQi'].join('_');

const RULES = `export default {
  id: 'test-rules',
  setup({ hooks }) {
    hooks.on('tool.execute.before', (_input, _output, { action, findings }) => {
      if (action.command === 'touch denied')
        findings.push({ rule: 'off_limits', effect: 'deny', reason: 'This file is off limits' });
      if (action.command === 'touch asked')
        findings.push({ rule: 'second_look', effect: 'ask', reason: 'This file needs a second look' });
    });
  },
};
`;

/** A gateway, and the driver's host wired to it by `connect`. `touch denied` is denied and `touch asked` is asked. */
export async function connectHost(driver, { home, state, env } = {}) {
  const machine = scratchMachine({
    home,
    env,
    state: { 'hookgate.yaml': 'plugins: [rules.mjs]\n', 'rules.mjs': RULES, ...state },
  });
  await driver.install(machine);
  const gateway = await startGateway({ machine });
  const { code, stdout, stderr } = await machine.hookgate('connect', driver.name);
  if (code !== 0) throw new Error(`connect exited with ${code}: ${stdout}${stderr}`);
  return gateway;
}
