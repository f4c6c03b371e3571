import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { launch } from '../support/cli.js';
import { writeFiles } from '../support/scratch.js';
import { addressOf, sharedMachine } from './accounts.js';
import { freePort } from './fleet/postgres.js';
import { eventually, startHub, usePostgres } from './fleet/support.js';
import { programPath } from './programs.js';

const postgres = usePostgres();

const { spec: pod } = parse(readFileSync('deploy/kubernetes/pod.yaml', 'utf8'));
const [sidecar] = pod.initContainers;
const [agent] = pod.containers;
const imageVariable = (name) =>
  new RegExp(`^ENV .*\\b${name}=(\\S+)`, 'm').exec(readFileSync('deploy/Dockerfile', 'utf8'))[1];

test("the pod keeps the gateway's state and the invite from the agent", () => {
  const stateDirectory = imageVariable('HOOKGATE_STATE_DIR');
  const state = sidecar.volumeMounts.find(({ mountPath }) => stateDirectory.startsWith(`${mountPath}/`));
  const isShared = ({ name }) => agent.volumeMounts.some((mount) => mount.name === name);
  expect(isShared(state)).toBe(false);
  expect(sidecar.volumeMounts.filter(isShared).map(({ name }) => name)).toEqual(['published', 'workspace']);
  expect(agent.volumeMounts.find(({ name }) => name === 'published').readOnly).toBe(true);
  expect(pod.volumes.filter(({ emptyDir }) => !emptyDir)).toEqual([]);
  expect(JSON.stringify(agent)).not.toMatch(/secret/i);
  expect(agent.securityContext.runAsUser).not.toBe(sidecar.securityContext.runAsUser);
  expect(pod).toMatchObject({ automountServiceAccountToken: false, shareProcessNamespace: false });
});

/** Our configuration with this machine's ports and a new certificate. Nothing listens for its first replica. */
async function startNginx(root, port, hubUrl) {
  const [certificate, key] = ['hub.crt', 'hub.key'].map((name) => join(root, name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1';
  execFileSync(programPath('openssl'), [...request.split(' '), '-out', certificate, '-keyout', key], {
    stdio: 'ignore',
  });
  const site = readFileSync('deploy/nginx/hookgate-hub.conf', 'utf8')
    .replace('127.0.0.1:7718', `127.0.0.1:${await freePort()}`)
    .replace('127.0.0.1:7719', new URL(hubUrl).host)
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replaceAll('/etc/ssl/hookgate', root);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  const main = 'daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}';
  writeFileSync(join(root, 'nginx.conf'), `${main} http { access_log off; ${temporary.join(' ')}\n${site} }`);
  const { output } = launch(programPath('nginx'), ['-p', root, '-c', 'nginx.conf', '-e', 'stderr'], {
    env: {},
  });
  await eventually(() => expect(output.stderr).toContain('getrlimit'));
  return certificate;
}

test("the pod's commands, under its user ids, enrol through nginx, enforce the fleet's policy and drain", async () => {
  const { root, directory, account } = sharedMachine();
  const port = await freePort();
  const proxy = `https://127.0.0.1:${port}`;
  const hub = await startHub(await postgres.createDatabase(), { args: ['--proxy', proxy] });
  const viaProxy = { HOOKGATE_HUB_URL: proxy, NODE_EXTRA_CA_CERTS: await startNginx(root, port, hub.url) };

  const admin = account(64_100, 'admin', { ...viaProxy, HOOKGATE_HUB_TOKEN: hub.token });
  writeFiles(admin.home, {
    'policy/policy.yaml':
      'commands:\n  - { name: no_deploys, program: deploy, effect: deny, reason: No deploys }\n',
  });
  const published = await admin.sh(
    'hookgate policy key key.pem && hookgate policy publish policy --key key.pem',
  );
  expect(published).toMatchObject({ code: 0 });
  const invite = (await admin.sh('hookgate hub invite --reusable --short-lived 15m')).stdout;

  // Kubernetes makes an emptyDir for root, and lets everyone write to it.
  for (const path of ['var/lib/hookgate', 'run/hookgate']) directory(path, 0, 0o777);
  const here = (words) => words.map((word) => word.replaceAll('/run/hookgate', `${root}/run/hookgate`));
  const gatewayUser = account(sidecar.securityContext.runAsUser, 'gateway', {
    ...viaProxy,
    HOOKGATE_INVITE: invite,
    HOOKGATE_STATE_DIR: root + imageVariable('HOOKGATE_STATE_DIR'),
  });
  const [probe, ...probeArgs] = here(sidecar.startupProbe.exec.command);
  expect((await gatewayUser.start(probe, probeArgs).done).code).not.toBe(0);
  const gateway = gatewayUser.start('hookgate', [...here(sidecar.args), '--port', '0']);
  await addressOf(gateway);
  expect(await gatewayUser.start(probe, probeArgs).done).toMatchObject({ code: 0 });
  expect(readdirSync(join(root, 'run/hookgate')).toSorted()).toEqual(['agent.token', 'gateway.json']);

  const agentUser = account(agent.securityContext.runAsUser, 'home/agent');
  // `connect` looks for hosts on PATH.
  writeFileSync(join(root, 'bin/gemini'), '#!/bin/sh\n', { mode: 0o755 });
  const [shell, ...shellArgs] = here(agent.command);
  const work = await agentUser.start(shell, [
    ...shellArgs,
    'sh',
    '-c',
    'hookgate check deploy; hookgate doctor',
  ]).done;
  expect(work).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/no_deploys \(deny[^]*Gemini CLI: enforcing/),
  });
  expect((await agentUser.sh(`ls ${root}${imageVariable('HOOKGATE_STATE_DIR')}`)).stderr).toContain(
    'Permission denied',
  );

  gateway.child.kill('SIGTERM');
  expect(await gateway.done).toMatchObject({ code: 0 });
  const { records } = await hub.ok('/v1/audit?kind=decision&host=gemini-cli');
  expect(new Set(records.map(({ user, userProven }) => `${user} ${userProven}`))).toEqual(
    new Set(['agent true']),
  );
});
