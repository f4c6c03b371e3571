// Runs on Node's module loader thread.
import type { InitializeHook, ResolveHook } from 'node:module';

let aliases = new Map<string, string>();

export const initialize: InitializeHook<Map<string, string>> = (urlsByName) => {
  aliases = urlsByName;
};

export const resolve: ResolveHook = (specifier, context, next) =>
  next(aliases.get(specifier) ?? specifier, context);
