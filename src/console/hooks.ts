import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../errors.js';
import { request } from './api.js';

export interface Loaded<Data> {
  data?: Data;
  error?: string;
}

export const sleep = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function useWindowEvent<Name extends keyof WindowEventMap>(
  name: Name,
  listener: (event: WindowEventMap[Name]) => void,
): void {
  const latest = useRef(listener);
  latest.current = listener;
  useEffect(() => {
    const listen = (event: WindowEventMap[Name]) => latest.current(event);
    addEventListener(name, listen);
    return () => removeEventListener(name, listen);
  }, [name]);
}

/** Single keys, which are left alone while the user types. */
export function useKeys(actions: Record<string, () => unknown>): void {
  useWindowEvent('keydown', (event) => {
    const isTyping = (event.target as Element).matches('input, textarea, select') && event.key !== 'Escape';
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  });
}

/** Runs `step` again and again, one at a time, until `key` changes or the component goes. */
export function useLoop(key: unknown, step: (signal: AbortSignal) => Promise<unknown>): void {
  const latest = useRef(step);
  latest.current = step;
  useEffect(() => {
    const controller = new AbortController();
    void (async () => {
      while (!controller.signal.aborted) await latest.current(controller.signal);
    })();
    return () => controller.abort();
  }, [key]);
}

/** The reply to a GET, kept fresh. Data that has been shown stays while an error lasts. */
export function usePolled<Data>(path: string, everyMs: number): Loaded<Data> {
  const [state, setState] = useState<Loaded<Data> & { path?: string }>({});
  useLoop(path, async (signal) => {
    if (!document.hidden || state.path !== path) {
      const result = await request<Data>(path, { signal }).then(
        (data) => ({ data, error: undefined }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (!signal.aborted) setState((old) => ({ ...(old.path === path && old), ...result, path }));
    }
    await sleep(everyMs);
  });
  return state.path === path ? state : {};
}

/** Something that the user sets off, with whether it is under way and how it failed. */
export function useAction() {
  const [state, setState] = useState<{ isBusy?: boolean; error?: string }>({});
  function run(action: () => Promise<unknown>): void {
    setState({ isBusy: true });
    action().then(
      () => setState({}),
      (error: unknown) => setState({ error: messageOf(error) }),
    );
  }
  return { ...state, run };
}
