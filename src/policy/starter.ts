import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HookgateError } from '../errors.js';
import { settingsJsonSchema } from './settings.js';

const SETTINGS = `# yaml-language-server: $schema=./policy.schema.json
# Your organisation's policy. It adds to Hookgate's default rules, which \`hookgate policy rules\` lists.

commands:
  - name: no_npm_publish
    program: npm
    subcommand: publish
    effect: deny # or ask
    reason: Packages are published by the release pipeline
    advice: Open a pull request instead.

# rules:
#   no_npm_publish: monitor # or deny, ask, off

# hosts:
#   allowed: ['*.example.com']
#   blocked: [pastebin.com]

# paths:
#   protected: [~/Documents]
#   scratch: [~/scratch]

# exceptions:
#   - rule: no_npm_publish
#     workspace: ~/src/internal-tools
#     owner: security@example.com
#     reason: This project has no pipeline yet
#     expires: 2030-01-31
`;

const CASES = `# \`hookgate policy test\` judges each of these calls. It runs none of them.
cases:
  - command: npm publish --access public
    expect: deny
    rule: no_npm_publish

  - name: Mentioning a command is not running it
    command: git commit -m "Document npm publish"
    expect: pass

  - tool: read
    args: { path: README.md }
    expect: pass
`;

/** Writes a first policy, and gives the names of its files. It overwrites nothing. */
export function writeStarter(directory: string): string[] {
  const files = {
    'policy.yaml': SETTINGS,
    'policy_test.yaml': CASES,
    'policy.schema.json': `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`,
  };
  const taken = [...Object.keys(files), 'policy.yml'].find((name) => existsSync(join(directory, name)));
  if (taken)
    throw new HookgateError('conflict', `${join(directory, taken)} already exists. Nothing was written.`);
  mkdirSync(directory, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  return Object.keys(files);
}
