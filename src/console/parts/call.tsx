import type { ActionFacts } from '../../facts/schema.js';
import type { Finding } from '../../hooks/finding.js';
import { pageUrl } from '../location.js';
import { IS_HUB } from '../server.js';
import { Badge, Text, type Tone } from './basics.js';

const OPERATION_TONES: Record<string, Tone> = { delete: 'deny', write: 'ask' };

export function Findings({ findings }: { findings: Finding[] }) {
  return (
    <ul class="facts">
      {findings.map(({ rule, effect, reason, advice, waiver }, index) => (
        <li>
          <Badge tone={waiver ? 'pass' : effect}>{effect}</Badge>
          <div>
            <a class="mono" href={IS_HUB ? pageUrl('activity', { rule }) : pageUrl('policy', { find: rule })}>
              <Text>{rule}</Text>
            </a>
            {waiver && (
              <span class="muted">
                {' '}
                waived by{' '}
                {
                  { monitor: 'monitor mode', exception: 'an exception', 'break-glass': 'break-glass' }[
                    waiver.kind
                  ]
                }
              </span>
            )}
            <p>
              <Text>{reason}</Text>
            </p>
            {advice && findings[index + 1]?.rule !== rule && (
              <p class="muted">
                Instead: <Text>{advice}</Text>
              </p>
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}

interface Touch {
  verb: string;
  tone?: Tone;
  what: string;
  notes: (string | false | undefined)[];
}

/** A record may hold a digest in place of a list or a text that was too bulky to keep. */
const listOf = <Item,>(list?: Item[]) => (Array.isArray(list) ? list : []);
const textOf = (text: unknown) => (typeof text === 'string' ? text : JSON.stringify(text));

export function Touches({ title, facts }: { title: string; facts: Partial<ActionFacts> }) {
  const touches: Touch[] = [
    ...listOf(facts.files).map(({ op, path, recursive, location, classes }) => ({
      verb: op,
      tone: OPERATION_TONES[op],
      what: path,
      notes: [recursive && 'with all below it', location, ...listOf(classes)],
    })),
    ...listOf(facts.network).map(({ host, scheme, sends, carries }) => ({
      verb: sends ? 'send to' : 'contact',
      tone: sends ? ('ask' as const) : undefined,
      what: host || 'an unknown host',
      notes: [scheme, carries && `carries ${carries}`],
    })),
    ...listOf(facts.unknown).map(({ detail }) => ({
      verb: 'unknown',
      tone: 'ask' as const,
      what: detail,
      notes: [],
    })),
  ];
  if (touches.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <ul class="facts">
        {touches.map(({ verb, tone, what, notes }) => (
          <li>
            <Badge tone={tone}>{verb}</Badge>
            <div>
              <span class="mono">
                <Text>{textOf(what)}</Text>
              </span>{' '}
              <span class="muted">
                <Text>{notes.some(Boolean) ? `(${notes.filter(Boolean).join(', ')})` : ''}</Text>
              </span>
            </div>
          </li>
        ))}
      </ul>
    </>
  );
}

export function SessionLink({
  taskId,
  ...whose
}: {
  taskId: string;
  host?: string;
  user?: string;
  machine?: string;
}) {
  return (
    <a href={pageUrl('session', { session: taskId, ...whose })}>
      <Text>{taskId}</Text>
    </a>
  );
}
