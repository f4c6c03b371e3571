/** Finds Rego that compiles but could never speak, in the syntax trees that `opa parse` prints. */

interface Term {
  type: string;
  value: unknown;
}

interface Located {
  location: { row: number };
}

interface Rule extends Located {
  head: { ref: Term[]; key?: Term; value?: Term; args?: Term[] };
  body?: { terms: unknown }[];
}

export interface ParsedModule {
  package: Located & { path: Term[] };
  imports?: unknown[];
  rules?: Rule[];
}

export interface Problem {
  file: string;
  row: number;
  message: string;
}

const OUTPUTS = ['deny', 'ask', 'allow', 'change'];
const RULE_PACKAGE = /^hookgate\.rules\.[a-z][a-z0-9_]*$/;

const packageOf = (module: ParsedModule) =>
  module.package.path
    .slice(1)
    .map(({ value }) => String(value))
    .join('.');
const nameOf = (rule: Rule) => String(rule.head.ref[0]?.value);
const isSet = ({ head }: Rule) => head.ref.length === 1 && head.key !== undefined && head.value === undefined;
const hasCondition = ({ body = [] }: Rule) => body.some(({ terms }) => (terms as Term).type !== 'boolean');

/** Every name that a module uses, leaving out those that its rules are given. */
function namesUsedIn({ imports, rules = [] }: ParsedModule): string[] {
  const names: string[] = [];
  const uses = rules.map((rule) => ({ ...rule, head: [rule.head.key, rule.head.value] }));
  JSON.stringify([imports, uses], (key, value: unknown) => {
    if (key === 'value' && typeof value === 'string') names.push(value);
    return value;
  });
  return names;
}

/** `taken` holds the names of the default pack's rules. */
export function findDeadRules(modules: Record<string, ParsedModule>, taken: string[]): Problem[] {
  const all = Object.values(modules);
  const used = new Set(all.flatMap(namesUsedIn));

  return Object.entries(modules).flatMap(([file, module]) => {
    const name = packageOf(module);
    const lastPart = name.split('.').at(-1) ?? '';
    const at = ({ location }: Located, message: string) => ({ file, row: location.row, message });
    const rules = module.rules ?? [];

    if (!RULE_PACKAGE.test(name)) {
      const isLibrary =
        used.has(lastPart) &&
        !/^hookgate($|\.rules\b)/.test(name) &&
        !rules.some((rule) => OUTPUTS.includes(nameOf(rule)) && isSet(rule));
      return isLibrary
        ? []
        : at(
            module.package,
            `package ${name} is never evaluated. Name a rule's package hookgate.rules.<name>, in lower case with _`,
          );
    }
    if (taken.includes(lastPart))
      return at(module.package, `the default pack already has a rule named ${lastPart}`);

    const problems = rules.flatMap((rule) => {
      const ruleName = nameOf(rule);
      if (OUTPUTS.includes(ruleName))
        return isSet(rule)
          ? []
          : at(rule, `${ruleName} must be a set. Write: ${ruleName} contains "the reason" if …`);
      const isDead = !used.has(ruleName) && !rule.head.args && (isSet(rule) || hasCondition(rule));
      return isDead
        ? at(rule, `${ruleName} is not an effect, and nothing uses it. The effects are deny, ask and allow`)
        : [];
    });
    const speaks = all.some(
      (other) => packageOf(other) === name && other.rules?.some((rule) => OUTPUTS.includes(nameOf(rule))),
    );
    return speaks || problems.length > 0
      ? problems
      : at(module.package, `package ${name} has no deny, ask or allow`);
  });
}
