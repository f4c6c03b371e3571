import { useEffect } from 'preact/hooks';
import type { VerifierStatus } from '../../audit/background-verifier.js';
import { request } from '../api.js';
import { plural } from '../format.js';
import { useAction, usePolled } from '../hooks.js';
import { IS_HUB } from '../server.js';
import { Badge, Notice, Time } from './basics.js';

const PATH = '/v1/audit/verification';
const REFRESH_MS = 1000;

/** Whether the log verifies. It is checked when it is first looked at, and then on request. */
export function Verification() {
  const { data } = usePolled<VerifierStatus>(PATH, REFRESH_MS);
  const { error, run } = useAction();
  const verify = () => run(() => request(PATH, { body: {} }));
  const isUnchecked = data && !data.running && !data.last;
  useEffect(() => {
    if (isUnchecked) verify();
  }, [isUnchecked]);

  const last = data?.last;
  if (!last) return error ? <Notice text={error} /> : <Badge>verifying…</Badge>;
  return (
    <div class="verification">
      <Badge tone={last.intact ? 'allow' : 'deny'}>{last.intact ? 'verifies' : 'does not verify'}</Badge>
      <span class="muted">
        {plural(last.records, 'record')}, checked <Time value={last.time} ago />
      </span>
      <Notice text={error ?? last.problems[0]} />
      {!last.intact && (
        <span>
          For every problem, run <code>hookgate {IS_HUB ? 'report' : 'audit verify'}</code>
        </span>
      )}
      <button class="small" disabled={data.running} onClick={verify}>
        {data.running ? 'Verifying…' : 'Verify again'}
      </button>
    </div>
  );
}
