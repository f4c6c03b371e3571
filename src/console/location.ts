import { useState } from 'preact/hooks';
import { useWindowEvent } from './hooks.js';

export type Parameters = Record<string, string | undefined>;

/** `query` with some parameters replaced. One that is empty or `undefined` is removed. */
export function changed(query: URLSearchParams, changes: Parameters): URLSearchParams {
  const result = new URLSearchParams(query);
  for (const [name, value] of Object.entries(changes))
    if (value) result.set(name, value);
    else result.delete(name);
  return result;
}

export function pageUrl(page: string, parameters: Parameters = {}, base = new URLSearchParams()): string {
  const query = changed(base, parameters);
  return `/console/${page}${query.size > 0 ? `?${query.toString()}` : ''}`;
}

export function navigate(url: string, { replace = false } = {}): void {
  const { pathname } = location;
  history[replace ? 'replaceState' : 'pushState'](null, '', url);
  if (location.pathname !== pathname) scrollTo(0, 0);
  dispatchEvent(new Event('popstate'));
}

/** The page and its query. Plain clicks on links within the console change them without a reload. */
export function useLocation(): { page: string; query: URLSearchParams } {
  const [, setHref] = useState(location.href);
  useWindowEvent('popstate', () => setHref(location.href));
  useWindowEvent('click', (event) => {
    const href = (event.target as Element).closest('a')?.getAttribute('href');
    if (!href?.startsWith('/console') || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(href);
  });
  return { page: location.pathname.split('/')[2] || 'overview', query: new URLSearchParams(location.search) };
}
