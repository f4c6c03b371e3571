import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { readYamlFile } from '../config/yaml-file.js';
import { HookgateError, messageOf } from '../errors.js';
import type { Plugin } from '../hooks/plugin.js';
import type { PluginRegistry, PluginSettings } from '../hooks/registry.js';
import { aliasSdk } from './sdk-alias.js';

/** Imports and activates an operator's plugin: a module, or a folder with an OpenDesk manifest. */
export async function loadPlugin(
  registry: PluginRegistry,
  path: string,
  settings: PluginSettings,
): Promise<void> {
  aliasSdk();
  try {
    const isFolder = statSync(path).isDirectory();
    const file = isFolder ? resolve(path, entryOf(path)) : path;
    const { default: exported } = (await import(pathToFileURL(file).href)) as {
      default?: Plugin & { default?: Plugin };
    };
    if (!exported) throw new Error('it has no default export');
    // A module compiled to CommonJS keeps its default export one level down.
    await registry.activate(exported.default ?? exported, {
      ...settings,
      pluginDir: isFolder ? path : dirname(path),
    });
  } catch (cause) {
    throw new HookgateError('plugin_failed', `Cannot load the plugin ${path}: ${messageOf(cause)}`, {
      cause,
    });
  }
}

// JSON is YAML, and this reader names the line of a mistake.
function entryOf(folder: string): string {
  const manifest = join(folder, 'opendesk.plugin.json');
  if (existsSync(manifest)) return readYamlFile(manifest, z.object({ entry: z.string() })).entry;
  return readYamlFile(join(folder, 'package.json'), z.object({ opendesk: z.object({ plugin: z.string() }) }))
    .opendesk.plugin;
}
