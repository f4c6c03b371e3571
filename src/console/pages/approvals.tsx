import { useEffect, useState } from 'preact/hooks';
import type { ApprovalStatus, Decision, ListedApproval, Scope } from '../../../plugins/approvals/schema.js';
import { request } from '../api.js';
import { plural } from '../format.js';
import { useAction } from '../hooks.js';
import type { Live } from '../live.js';
import { navigate, pageUrl } from '../location.js';
import { Badge, Code, Empty, Fields, Notice, Panel, Text, Time, type Tone } from '../parts/basics.js';
import { Findings, SessionLink, Touches } from '../parts/call.js';
import { MachineLink } from '../parts/machine.js';
import { IS_HUB } from '../server.js';

const TONES: Partial<Record<ApprovalStatus, Tone>> = {
  pending: 'ask',
  approved: 'allow',
  rejected: 'deny',
  revoked: 'deny',
};

const signed = ({ by, note }: Decision) => (note ? `${by}: ${note}` : by);

function StatusBadge({ status, waiting }: ListedApproval) {
  return <Badge tone={waiting ? 'info' : TONES[status]}>{waiting ? 'held' : status}</Badge>;
}

function Queue({ approvals, openId }: { approvals: ListedApproval[]; openId?: string }) {
  return (
    <div class="queue">
      {approvals.map((approval) => (
        <a
          key={approval.id}
          class="row"
          href={pageUrl('approvals', { id: approval.id })}
          aria-current={approval.id === openId}
        >
          <span class="subject mono">
            <Text>{approval.subject.slice(0, 200)}</Text>
          </span>
          <StatusBadge {...approval} />
          <span class="muted">
            <Text>{[approval.machine?.name, approval.user, approval.host].filter(Boolean).join(' · ')}</Text>
          </span>
          <Time value={approval.requestedAt} ago />
        </a>
      ))}
    </div>
  );
}

function Decide({ id, status, waiting, taskId, decision }: ListedApproval) {
  const [note, setNote] = useState('');
  const { isBusy, error, run } = useAction();
  const button = (label: string, look: string, verb: string, scope?: Scope) => (
    <button
      key={label}
      class={look}
      disabled={isBusy}
      onClick={() =>
        run(() => request(`/v1/approvals/${id}/${verb}`, { body: { note, scope } }).then(() => setNote('')))
      }
    >
      {label}
    </button>
  );
  if (status !== 'pending' && status !== 'approved') return <Notice text={error} />;
  return (
    <div class="decide">
      <Notice text={error} />
      <p class="muted">
        {status === 'approved'
          ? `The agent can now make this call ${decision?.scope === 'session' ? 'for the rest of its session' : 'once'}.`
          : waiting
            ? 'The agent is waiting. If you approve, the call runs at once.'
            : 'The agent was refused for now. If you approve, tell it to try again.'}
      </p>
      <input
        aria-label="Note"
        placeholder="A note for the audit. If you reject, the agent reads it too"
        maxLength={2000}
        value={note}
        onInput={({ currentTarget }) => setNote(currentTarget.value)}
      />
      <div>
        {status === 'pending'
          ? [
              button('Approve once', 'primary', 'approve', 'once'),
              taskId && button('Approve for the session', '', 'approve', 'session'),
              button('Reject', 'danger', 'reject'),
            ]
          : button('Revoke', 'danger', 'revoke')}
      </div>
    </div>
  );
}

function Detail({ readOnly, ...approval }: ListedApproval & { readOnly?: boolean }) {
  const isElsewhere = !IS_HUB && approval.findings.some(({ approver }) => approver === 'hub');
  const { id, status, tool, subject, args, warnings, findings, user, host, cwd, taskId, decision } = approval;
  useEffect(() => {
    scrollTo(0, 0);
  }, []);
  const lines = subject.split('\n').length;
  const isOpen = status === 'pending' || status === 'approved';
  return (
    <Panel title="Approval" aside={<StatusBadge {...approval} />}>
      <div class="body">
        <Notice
          tone="ask"
          title="This call was rejected before, by"
          text={approval.earlierRejection && signed(approval.earlierRejection)}
        />
        <h3>
          <Text>{tool}</Text>
          {lines > 1 && ` · ${plural(lines, 'line')}`}
        </h3>
        <Code>{subject}</Code>
        {args && [<h3>Arguments</h3>, <Code>{args}</Code>]}
        <h3>Why it asks</h3>
        <Findings findings={findings.map((finding) => ({ ...finding, advice: undefined }))} />
        <Touches title="What it would touch" facts={approval} />
        <h3>Who and where</h3>
        <Fields
          entries={{
            Machine: approval.machine && <MachineLink {...approval.machine} />,
            User: `${user} on ${host}`,
            Directory: cwd,
            Session: taskId && (
              <SessionLink taskId={taskId} host={host} user={user} machine={approval.machine?.id} />
            ),
            Requested: <Time value={approval.requestedAt} ago />,
            Expires: isOpen && <Time value={approval.expiresAt} ago />,
            'Decided by': decision && signed(decision),
            Audit: <a href={pageUrl('activity', { text: id })}>{id}</a>,
          }}
        />
        {/* Beside the buttons, where a long command cannot push them out of sight. */}
        <Notice title="Warning:" text={warnings.join('\n')} />
      </div>
      {readOnly || isElsewhere ? (
        isOpen && (
          <p class="decide muted">
            Only the hub's administrators can decide this{isElsewhere && ", in the hub's console"}.
          </p>
        )
      ) : (
        <Decide {...approval} />
      )}
    </Panel>
  );
}

export function Approvals({ approvals, query, status: { readOnly } }: Live) {
  const having = (...statuses: ApprovalStatus[]) =>
    approvals.filter(({ status }) => statuses.includes(status));
  const [pending, granted] = [having('pending'), having('approved')];
  const closed = having('used', 'rejected', 'revoked', 'expired').toReversed();
  const open = approvals.find(({ id }) => id === query.get('id'));

  // The choice is pinned in the URL, so that no other call can slip under the pointer of someone about to approve.
  const first = query.has('id') ? undefined : (pending.find(({ waiting }) => waiting) ?? pending[0])?.id;
  useEffect(() => {
    if (first) navigate(pageUrl('approvals', { id: first }), { replace: true });
  }, [first]);

  return (
    <>
      <div class="heading">
        <h1>Approvals</h1>
      </div>
      <div class="split approvals">
        <div class="stack">
          <Panel title="Pending" aside={<span class="muted">{pending.length}</span>}>
            {pending.length === 0 && <Empty title="Nothing is waiting for you" />}
            <Queue approvals={pending} openId={open?.id} />
          </Panel>
          {granted.length > 0 && (
            <Panel title="Grants in force">
              <Queue approvals={granted} openId={open?.id} />
            </Panel>
          )}
          {closed.length > 0 && (
            <Panel title="Closed">
              <Queue approvals={closed} openId={open?.id} />
            </Panel>
          )}
        </div>
        {open ? (
          <Detail key={open.id} {...open} readOnly={readOnly} />
        ) : (
          <div class="panel">
            <Empty
              title={
                query.has('id') ? 'That approval is no longer listed' : 'Calls that need a person appear here'
              }
            >
              {IS_HUB
                ? "When fleet policy reserves a rule's approvals for the hub, the call waits while an administrator has the console open."
                : "When a rule asks and the agent's host cannot prompt, the call waits up to 45 seconds for you while the console is open."}
            </Empty>
          </div>
        )}
      </div>
    </>
  );
}
