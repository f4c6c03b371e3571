import { useState } from 'preact/hooks';
import type { Verdict } from '../../policy/policy.js';
import type { PolicyView } from '../../server/routes/policy.js';
import { request } from '../api.js';
import { plural } from '../format.js';
import { useAction, usePolled } from '../hooks.js';
import type { Live } from '../live.js';
import { navigate, pageUrl } from '../location.js';
import { Badge, Code, Empty, Notice, Panel, Text, Time, When } from '../parts/basics.js';
import { Findings, Touches } from '../parts/call.js';

const REFRESH_MS = 30_000;
const SOON_MS = 7 * 86_400_000;
const MEANINGS = {
  deny: 'The call would be refused.',
  ask: 'A person would have to confirm it.',
  allow: "The host's prompt would be answered with yes.",
  pass: "No rule objects. The host's own permissions apply.",
};

function TryCommand() {
  const [verdict, setVerdict] = useState<Pick<Verdict, 'effect' | 'findings' | 'input'>>();
  const { error, run } = useAction();
  function check(event: Event) {
    event.preventDefault();
    const { command, workspace } = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement));
    const body = { tool: 'shell', args: { command }, workspace: workspace || '/work/project' };
    run(async () => setVerdict(await request('/v1/check', { body })));
  }
  function submitOnEnter(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
  }
  return (
    <Panel title="Try a command" aside={<span class="muted">It is never run or recorded</span>}>
      <form class="body try" onSubmit={check} onInput={() => setVerdict(undefined)}>
        <textarea
          name="command"
          class="mono"
          aria-label="Command"
          placeholder="git push --force origin main"
          rows={2}
          required
          spellcheck={false}
          onKeyDown={submitOnEnter}
        />
        <div>
          <input name="workspace" aria-label="Workspace" placeholder="Workspace: /work/project" />
          <button class="primary">Check</button>
        </div>
        <Notice text={error} />
        <output>
          {verdict && (
            <>
              <p class={`notice ${verdict.effect}`}>
                <strong>{verdict.effect}.</strong> {MEANINGS[verdict.effect]}
              </p>
              <Findings findings={verdict.findings} />
              <Touches title="What it would touch" facts={verdict.input} />
              <details>
                <summary>What the policy saw</summary>
                <Code>{JSON.stringify(verdict.input, undefined, 2)}</Code>
              </details>
            </>
          )}
        </output>
      </form>
    </Panel>
  );
}

function Exception({ rule, owner, reason, expiresAt, scope }: PolicyView['exceptions'][number]) {
  const left = Date.parse(expiresAt) - Date.now();
  return (
    <li>
      <header>
        <span class="mono">{rule}</span>
        <Badge tone={left > 0 && left < SOON_MS ? 'ask' : left > 0 ? 'allow' : 'pass'}>
          {left > 0 ? 'expires' : 'expired'} <Time value={expiresAt} ago />
        </Badge>
      </header>
      <p>
        <Text>{reason}</Text>
      </p>
      <p class="muted">
        <Text>
          {Object.entries({ owner, ...scope })
            .map(([name, value]) => `${name} ${value}`)
            .join(' · ')}
        </Text>
      </p>
    </li>
  );
}

function Rule({ rule, title, description, mode, effect, guard }: PolicyView['rules'][number]) {
  return (
    <li>
      <header>
        <strong>
          <Text>{title ?? rule}</Text>
        </strong>
        {mode !== 'enforce' && <Badge tone={mode === 'off' ? 'pass' : 'info'}>{mode}</Badge>}
        {effect && <Badge tone={effect}>set to {effect}</Badge>}
        {guard && <Badge>no exceptions</Badge>}
        <a class="mono" href={pageUrl('activity', { rule })} title="See where it spoke">
          {rule}
        </a>
      </header>
      <p class="muted">
        {description?.split('`').map((part, index) =>
          index % 2 === 0 ? (
            <Text lines>{part}</Text>
          ) : (
            <code>
              <Text>{part}</Text>
            </code>
          ),
        )}
      </p>
    </li>
  );
}

function Rules({ rules, find }: { rules: PolicyView['rules']; find: string }) {
  const shown = rules.filter((rule) =>
    Object.values(rule).join(' ').toLowerCase().includes(find.toLowerCase()),
  );
  const search = (
    <input
      type="search"
      aria-label="Find a rule"
      placeholder="Find a rule"
      value={find}
      onInput={({ currentTarget }) =>
        navigate(pageUrl('policy', { find: currentTarget.value }), { replace: true })
      }
    />
  );
  return (
    <Panel title={plural(shown.length, 'rule')} aside={search}>
      {shown.length === 0 && (
        <Empty title="No rule matches">A finding can also come from one of your plugins.</Empty>
      )}
      <ul class="entries">
        {shown.map((rule) => (
          <Rule {...rule} />
        ))}
      </ul>
    </Panel>
  );
}

export function Policy({ status: { policy }, query }: Live) {
  // The revision in the address makes a new one load at once.
  const loaded = usePolled<PolicyView>(`/v1/policy#${policy?.revision}`, REFRESH_MS);
  return (
    <>
      <div class="heading">
        <h1>Policy</h1>
        {policy && (
          <p class="muted">
            <span class="mono">{policy.revision}</span> · {policy.mode} · activated{' '}
            <Time value={policy.activatedAt} ago />
          </p>
        )}
      </div>
      <div class="split policy">
        <div class="stack">
          <TryCommand />
          <Panel title="Exceptions">
            {loaded.data?.exceptions.length === 0 && (
              <Empty title="No exceptions">
                One relaxes a rule in one scope until it expires. Add it under <code>exceptions</code> in{' '}
                <code>policy.yaml</code>.
              </Empty>
            )}
            <ul class="entries">
              {loaded.data?.exceptions.map((exception) => (
                <Exception {...exception} />
              ))}
            </ul>
          </Panel>
        </div>
        <When loaded={loaded}>{({ rules }) => <Rules rules={rules} find={query.get('find') ?? ''} />}</When>
      </div>
    </>
  );
}
