import type { Judge } from '../../src/policy/index.js';
import { consult, type Hooks } from './consult.js';

/** Rules compare parsed addresses, so `https://good.example@evil.example` is seen for what it is. */
function normalised(address: string, judge: Judge): string {
  const url = URL.parse(address);
  const path = (URL.parse(judge.redact(address)) ?? url)?.pathname;
  return url ? `${url.protocol}//${url.host}${path}` : '';
}

export function judgeSkills(hooks: Hooks, judge: Judge): void {
  hooks.on('skill.load.before', ({ bundleName, skillName, source, frontmatter }, _output, context) => {
    const skill = { name: skillName, bundle: bundleName || undefined, source, frontmatter };
    return consult(context, (facts) =>
      judge.event([], context, { hook: 'skill.load.before', tool: 'skill', skill, ...facts }),
    );
  });

  hooks.on(
    'skill.install.before',
    ({ source, path, url, skillRelPath, customName, force }, _output, context) => {
      const isDownload = Boolean(url) || source === 'url';
      const install = {
        source,
        path,
        url: isDownload ? normalised(url ?? '', judge) : undefined,
        skillRelPath,
        customName,
        force,
      };
      return consult(context, (facts) =>
        judge.event([], context, { hook: 'skill.install.before', install, ...facts }),
      );
    },
  );
}
