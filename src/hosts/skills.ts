import { skillInstalls } from '../facts/skill-installs.js';
import type { ActionFacts } from '../facts/index.js';
import type { Skills } from '../hooks/pipeline.js';
import { HOSTS } from './index.js';
import { skillFrontmatter } from './skill-frontmatter.js';

export const skills: Skills = {
  frontmatter: (caller, name) =>
    skillFrontmatter(name, HOSTS.find((host) => host.name === caller.host)?.skillFolders?.(caller) ?? []),
  installs: (policyInput) => skillInstalls(policyInput as ActionFacts),
};
