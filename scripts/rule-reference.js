/** The text of docs/rules.md, from the `METADATA` of each rule in a compiled pack. */
export function ruleReference({ data, sources }) {
  const rules = Object.entries(data.hookgate.catalog)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, info]) => {
      const file = `rules/${name}/${name}.rego`;
      const effects = ['deny', 'ask', 'allow', 'change'].filter((effect) =>
        sources[`hookgate-pack/${file}`].includes(`\n${effect} contains `),
      );
      return { name, file, effects: effects.join(', '), ...info };
    });
  const row = ({ name, title, effects, owasp = '' }) =>
    `| [${name}](#${name}) | ${title} | ${effects} | ${owasp} |`;
  const section = ({ name, file, description, advice, guard }) =>
    [
      `## ${name}`,
      description,
      advice && `The safer way: ${advice}`,
      guard && 'This rule protects the guard itself, and takes no exceptions.',
      `Source: [${file}](../policies/${file})`,
    ]
      .filter(Boolean)
      .join('\n\n');
  return `${[
    '<!-- Generated from the METADATA of the rules by `npm run build:policy`. -->',
    '# The default rules',
    'A rule denies what is never right and asks where a person might say yes. None allows: when no rule speaks, the\n' +
      "host's own permissions apply. Rules read [facts](facts.md), and `hookgate check 'COMMAND'` shows which one speaks.\n" +
      'The last column is the risk in the OWASP Top 10 for Agentic Applications.',
    ['| Rule | Covers | Effects | OWASP |', '|---|---|---|---|', ...rules.map(row)].join('\n'),
    ...rules.map(section),
  ].join('\n\n')}\n`;
}
