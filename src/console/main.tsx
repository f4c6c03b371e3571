import { render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { sessionToken, signIn } from './api.js';
import { useAction, useWindowEvent } from './hooks.js';
import { Shell } from './shell.js';
import { SignedOut } from './sign-in.js';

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
  return token ? <Shell key={token} /> : <SignedOut problem={error} run={run} />;
}

render(<App />, document.querySelector('#app') as Element);
