import { signIn } from './api.js';
import { Notice } from './parts/basics.js';
import { IS_HUB } from './server.js';

type Run = (action: () => Promise<unknown>) => void;

function TokenForm({ run }: { run: Run }) {
  function submit(event: Event) {
    event.preventDefault();
    const token = new FormData(event.currentTarget as HTMLFormElement).get('token') as string;
    run(() => signIn(token.trim()));
  }
  return (
    <>
      <form class="stack" onSubmit={submit}>
        <input
          name="token"
          type="password"
          aria-label="Your token"
          placeholder="Your token"
          pattern="\s*[!-~]+\s*"
          autocomplete="current-password"
          required
        />
        <button class="primary">Sign in</button>
      </form>
      <p class="muted">
        An administrator makes you one with <code>hookgate hub token create NAME</code>. The browser keeps a
        session of 12 hours, and not the token.
      </p>
    </>
  );
}

export function SignedOut({ problem, run }: { problem?: string; run: Run }) {
  return (
    <main class="signed-out">
      <img src="/console/icon.svg" alt="" width="40" height="40" />
      <h1>Sign in to Hookgate</h1>
      <Notice text={problem} />
      {IS_HUB ? (
        <TokenForm run={run} />
      ) : (
        <>
          <p>Run this on the gateway's machine. It opens the console through a link that works once.</p>
          <pre class="code">hookgate console</pre>
          <p class="muted">A session ends when the gateway restarts.</p>
        </>
      )}
    </main>
  );
}
