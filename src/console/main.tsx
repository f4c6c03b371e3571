import { render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { sessionToken, signIn } from './api.js';
import { useAction, useWindowEvent } from './hooks.js';
import { Shell } from './shell.js';

function SignedOut({ problem }: { problem?: string }) {
  return (
    <main class="signed-out">
      <img src="/console/icon.svg" alt="" width="40" height="40" />
      <h1>Sign in to Hookgate</h1>
      {problem && (
        <p class="notice deny" role="alert">
          {problem}
        </p>
      )}
      <p>Run this on the gateway's machine. It opens the console through a link that works once.</p>
      <pre class="code">hookgate console</pre>
      <p class="muted">A session ends when the gateway restarts.</p>
    </main>
  );
}

const codeInLink = () => new URLSearchParams(location.hash.slice(1)).get('code');

function App() {
  const [token, setToken] = useState(sessionToken);
  const { isBusy, error, run } = useAction();
  function followLink() {
    const code = codeInLink();
    if (!code) return;
    history.replaceState(null, '', location.pathname + location.search);
    run(() => signIn(code));
  }
  useWindowEvent('storage', () => setToken(sessionToken()));
  useWindowEvent('hashchange', followLink);
  useEffect(followLink, []);

  if (isBusy || codeInLink()) return null;
  return token ? <Shell key={token} /> : <SignedOut problem={error} />;
}

render(<App />, document.querySelector('#app') as Element);
