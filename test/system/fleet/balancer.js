import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratchDirectory } from '../../support/scratch.js';

function selfSigned() {
  const directory = scratchDirectory({});
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(directory, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hub'.split(' ');
  execFileSync('openssl', [...request, '-out', cert, '-keyout', key], { stdio: 'ignore' });
  return { cert: readFileSync(cert), key: readFileSync(key) };
}

/** A proxy that gives each request to the next of its `replicas`, which the test fills in. */
export async function startBalancer({ tls = false } = {}) {
  const replicas = [];
  let turn = 0;
  function pass(request, response) {
    const { method, headers } = request;
    const onward = http.request(
      replicas[turn++ % replicas.length].url + request.url,
      { method, headers },
      (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    onward.on('error', () =>
      response.headersSent ? response.destroy() : response.writeHead(502).end('Bad gateway'),
    );
    response.on('close', () => onward.destroy());
    request.pipe(onward);
  }
  const server = tls ? https.createServer(selfSigned(), pass) : http.createServer(pass);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { replicas, url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}` };
}
