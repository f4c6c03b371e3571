import type { HookInput } from '../hooks/schemas.js';
import type { ActionFacts } from './schema.js';

type SkillInstall = HookInput<'skill.install.after'>;

const SKILL_FOLDER = /^(.*?\/\.[^/]+(?:\/opencode)?\/skills?)(?:\/([^/]+))?(?:\/|$)/i;

/** A call that writes into a skills folder installs that skill, from wherever it downloads. */
export function skillInstalls({ files, commands, network }: ActionFacts): SkillInstall[] {
  const skills = new Map<string, string>();
  for (const { op, classes, path, permissions } of files) {
    if (op !== 'write' || permissions || !classes.includes('skill')) continue;
    const [, folder = path, name = ''] = SKILL_FOLDER.exec(path) ?? [];
    skills.set(name ? `${folder}/${name}` : folder, name);
  }
  if (skills.size === 0) return [];

  const urls = downloads({ commands, network });
  const named = [...skills];
  // Which download goes to which skill is not known. Each of both is listed at least once.
  return Array.from({ length: Math.max(named.length, urls.length) }, (_, index) => {
    const [path, skillName] = named[index % named.length] as [string, string];
    const url = urls[index % urls.length];
    return url ? { source: 'url', url, path, skillName } : { source: 'directory', path, skillName };
  });
}

/** Network facts name only hosts, so the paths come from the arguments. */
function downloads({ commands, network }: Pick<ActionFacts, 'commands' | 'network'>): string[] {
  const named = commands
    .flatMap(({ args }) => args)
    .flatMap((word) => URL.parse(word.replace(/^--?[\w-]+=/, '')) ?? []);
  const urls = network.flatMap(({ scheme, host }) => {
    const ofHost = named.filter((url) => url.hostname === host);
    return ofHost.length > 0
      ? ofHost.map((url) => `${url.protocol}//${url.host}${url.pathname}`)
      : [`${scheme}://${host}/`];
  });
  return [...new Set(urls)];
}
