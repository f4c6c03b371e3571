import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A directory that lasts as long as the test, holding `files` (relative path to content). */
export function scratchDirectory(files = {}) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'hookgate-test-')));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 3 }));
  writeFiles(directory, files);
  return directory;
}

export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
}

export function replaceInFile(path, text, replacement) {
  const content = readFileSync(path, 'utf8');
  if (!content.includes(text)) throw new Error(`${path} does not hold ${text}`);
  writeFileSync(path, content.replaceAll(text, replacement));
}
