import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { AuditRecord } from '../../audit/index.js';
import { plural } from '../format.js';
import { useKeys } from '../hooks.js';
import { useRecords, type Live } from '../live.js';
import { navigate, pageUrl } from '../location.js';
import { IS_HUB, machineOf, oldestFirst, placeOf } from '../server.js';
import { Code, Empty, Fields, Notice, Panel, Text, Time, When } from './basics.js';
import { Findings, SessionLink, Touches } from './call.js';
import { MachineLink } from './machine.js';
import { outcomeText, RecordBadge } from './records.js';

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));

function Step({ record }: { record: AuditRecord }) {
  const {
    time,
    hook,
    event,
    findings = [],
    approval,
    message,
    failures = [],
    result,
    details,
    changes,
  } = record;
  const entries = Object.entries({ ...details, changes }).map(([name, value]) => [name, asText(value)]);
  return (
    <li>
      <header>
        <RecordBadge record={record} />
        <strong>
          <Text>{event ?? hook}</Text>
        </strong>
        <Time value={time} />
      </header>
      {findings.length > 0 ? (
        <Findings findings={findings} />
      ) : (
        message && (
          <p>
            <Text lines>{message}</Text>
          </p>
        )
      )}
      {record.effect === 'pass' && findings.length === 0 && <p class="muted">No rule spoke.</p>}
      {approval?.id && (
        <p>
          {approval.granted ? 'Let through by ' : 'Not let through: see '}
          <a href={pageUrl('activity', { text: approval.id })}>approval {approval.id}</a>
        </p>
      )}
      {failures.map((failure) => (
        <Notice title="A plugin failed." text={`${failure.pluginId}: ${failure.message}`} />
      ))}
      <Fields entries={Object.fromEntries(entries)} />
      {result && (
        <p class="muted">
          {outcomeText(record)} · {plural(result.size, 'byte')}
        </p>
      )}
      {result?.excerpt && <Code>{result.excerpt}</Code>}
      <details>
        <summary>
          Record {record.seq}
          {IS_HUB && <Text>{` of ${machineOf(record)?.name ?? 'the hub'}`}</Text>}
        </summary>
        <Code>{JSON.stringify(record, undefined, 2)}</Code>
      </details>
    </li>
  );
}

function Story({ records }: { records: AuditRecord[] }) {
  const call = records.findLast(({ input }) => input) ?? records[0];
  if (!call) return <Empty title="No such record">Retention may have removed it.</Empty>;
  const { subject, args, user, host, taskId, tool, hostTool, workspace, policyRevision, input } = call;
  const machine = machineOf(call);
  // A record's subject is cut shorter than its arguments are.
  const command = (args as { command?: unknown } | undefined)?.command;
  const shown = tool === 'shell' && typeof command === 'string' ? command : subject;
  return (
    <div class="body">
      {shown && <Code>{shown}</Code>}
      <Fields
        entries={{
          Machine: machine && <MachineLink {...machine} />,
          User: user && `${user}${call.userProven === false ? ' (as the host asserts)' : ''}`,
          Host: host,
          Tool: hostTool && hostTool !== tool ? `${tool} (${hostTool})` : tool,
          Workspace: workspace,
          Session: taskId && <SessionLink taskId={taskId} host={host} user={user} machine={machine?.id} />,
          Policy: policyRevision,
          'Fleet policy': call.fleetRevision,
        }}
      />
      <Touches title="What it touches" facts={input ?? {}} />
      <h3>What happened</h3>
      <ol class="steps">
        {records.map((record) => (
          <Step key={placeOf(record)} record={record} />
        ))}
      </ol>
    </div>
  );
}

function StoryPanel({ open, lastSeq, closeUrl }: { open: string; lastSeq: number; closeUrl: string }) {
  const [field, key = ''] = open.split(':');
  const feed = useRecords(`${field === 'call' ? field : 'id'}=${encodeURIComponent(key)}`, lastSeq);
  const close = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    close.current?.focus({ preventScroll: true });
    return () => {
      if (!document.activeElement?.matches('.row')) opener?.focus({ preventScroll: true });
    };
  }, [open]);
  useKeys({ Escape: () => navigate(closeUrl) });
  return (
    <Panel
      title={field === 'call' ? 'Call' : 'Record'}
      aside={
        <a ref={close} href={closeUrl}>
          Close
        </a>
      }
    >
      <When loaded={feed}>{(records) => <Story records={oldestFirst(records)} />}</When>
    </Panel>
  );
}

/** A list of records, beside the whole story of the call that `open` in the URL names. */
export function WithStory({
  page,
  live,
  children,
}: {
  page: string;
  live: Live;
  children: ComponentChildren;
}) {
  const open = live.query.get('open');
  const closeUrl = pageUrl(page, { open: undefined }, live.query);
  return (
    <div class={open ? 'split story' : undefined}>
      {children}
      {open && <StoryPanel open={open} lastSeq={live.status.lastSeq} closeUrl={closeUrl} />}
    </div>
  );
}
