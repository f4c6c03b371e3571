import type { ComponentChildren } from 'preact';
import { HIDDEN_CHARACTER } from '../../support/printable.js';
import { clock, count, relative } from '../format.js';
import type { Loaded } from '../hooks.js';

const AROUND_HIDDEN = new RegExp(`(${HIDDEN_CHARACTER.source})`, 'u');

function nameOf(character: string): string {
  if (character === '\n') return '↵';
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Text that an agent may have written. What would be invisible, or would turn the text around, is shown by name. */
export function Text({ children = '', lines = false }: { children?: string; lines?: boolean }) {
  const parts = children
    .split(AROUND_HIDDEN)
    .map((part, index) =>
      index % 2 === 0 || part === '\t' || (lines && part === '\n') ? (
        part
      ) : (
        <mark class={part === '\n' ? 'break' : undefined}>{nameOf(part)}</mark>
      ),
    );
  return <bdi dir="ltr">{parts}</bdi>;
}

export function Code({ children }: { children: string }) {
  return (
    <pre class="code">
      <Text lines>{children}</Text>
    </pre>
  );
}

export type Tone = 'deny' | 'ask' | 'allow' | 'pass' | 'info';

export function Badge({ tone = 'pass', children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Time({ value, ago = false }: { value: string; ago?: boolean }) {
  return (
    <time dateTime={value} title={value}>
      {ago ? relative(value) : clock(value)}
    </time>
  );
}

/** Shows nothing without `text`. */
export function Notice({ tone = 'deny', title, text }: { tone?: Tone; title?: string; text?: string }) {
  if (!text) return null;
  return (
    <p class={`notice ${tone}`} role="alert">
      {title && <strong>{title} </strong>}
      <Text lines>{text}</Text>
    </p>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Panel(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="panel" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

export function When<Data>({
  loaded,
  children,
}: {
  loaded: Loaded<Data>;
  children: (data: Data) => ComponentChildren;
}) {
  return (
    <>
      <Notice text={loaded.error} />
      {loaded.data ? children(loaded.data) : !loaded.error && <p class="empty loading">Loading…</p>}
    </>
  );
}

/** Leaves out the entries that have no value. */
export function Fields({ entries }: { entries: Record<string, ComponentChildren> }) {
  return (
    <dl class="fields">
      {Object.entries(entries)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd>{typeof value === 'string' ? <Text>{value}</Text> : value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Tile(props: { label: string; value: number; note: string; href: string; tone?: Tone }) {
  return (
    <a class="tile" href={props.href}>
      <span>{props.label}</span>
      <b class={props.value > 0 ? props.tone : undefined}>{count(props.value)}</b>
      <span class="muted">{props.note}</span>
    </a>
  );
}
