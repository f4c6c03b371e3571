import { run, type Commands } from './run.js';

const COMMANDS: Commands = {
  serve: () => import('./serve.js'),
  check: () => import('./check.js'),
  connect: () => import('./connect.js'),
  disconnect: () => import('./connect.js'),
  doctor: () => import('./doctor.js'),
  service: () => import('./service.js'),
  tokens: () => import('./tokens.js'),
  login: () => import('./login.js'),
  logout: () => import('./login.js'),
  uninstall: () => import('./uninstall.js'),
  policy: () => import('./policy/index.js'),
  'break-glass': () => import('./break-glass.js'),
  console: () => import('./console.js'),
  approvals: () => import('./approvals.js'),
  audit: () => import('./audit/index.js'),
  report: () => import('./report.js'),
  hub: () => import('./hub/index.js'),
  enroll: () => import('./enroll.js'),
  unenroll: () => import('./enroll.js'),
  scan: () => import('./scan.js'),
};

await run(COMMANDS);
