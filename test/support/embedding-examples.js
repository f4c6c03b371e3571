import { readFileSync } from 'node:fs';
import { packageFile } from '../../src/package.js';

const page = readFileSync(packageFile('docs/embedding.md'), 'utf8');
export const example = (language) => page.split(`\`\`\`${language}\n`)[1].split('```')[0];
