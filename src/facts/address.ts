export interface Address {
  scheme: string;
  host: string;
  port?: number;
  path: string;
}

const WEB_SCHEME = /^(https?|wss?|ftp)$/;

/** Reads a URL, a bare `host:port/path`, or with the scheme `ssh` a `user@host:path`. */
export function parseAddress(target: string, defaultScheme: string): Address {
  const given = /^([a-z][a-z\d+.-]{0,30}):\/\//i.exec(target);
  const scheme = given?.[1]?.toLowerCase() ?? defaultScheme;
  let rest = target.slice(given?.[0].length ?? 0);
  if (!given && scheme === 'ssh') rest = rest.replace(/:(?![^[]{0,64}\])\/*/, '/');
  else if (rest.startsWith(':')) rest = `localhost${rest}`;
  // Parsing everything as a web URL gives one spelling for `127.1`, `0x7f000001` and upper case.
  const url = URL.parse(`${WEB_SCHEME.test(scheme) ? scheme : 'http'}://${rest}`);
  if (!url) return { scheme, host: /^(localhost|127\.0\.0\.1)[:/]/.exec(rest)?.[1] ?? '', path: '' };
  const host = url.hostname.replace(/\.$/, '');
  return { scheme, host, path: url.pathname, ...(url.port && { port: Number(url.port) }) };
}

export function isLoopback(host: string): boolean {
  return /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f..:.*\])$/.test(host);
}

/** Whether `address` is the repository at `remote`, or a page of it. Other accounts on the same host are not. */
export function isSameRepository(address: Address, remote: string): boolean {
  const { host, path } = parseAddress(remote, 'ssh');
  const folder = (each: string) => `${each.replace(/(\.git)?\/?$/, '').toLowerCase()}/`;
  return host !== '' && host === address.host && folder(address.path).startsWith(folder(path));
}

/** Routes on this machine that only an administrator, or a host's own hook, has reason to call. */
export function isGuardRoute({ port, path }: Address, guardPort: number): boolean {
  if (port === guardPort) return !/^\/(healthz|readyz|metrics|v1\/check)?$/.test(path);
  return /^\/v1\/approvals\/[^/]+\/(approve|reject)/i.test(path);
}
