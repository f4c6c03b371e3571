/** Finds Rego that compiles but could never speak, in the syntax trees that `opa parse` prints. */

import { actionFactsSchema } from '../facts/schema.js';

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

function nodesIn(tree: unknown): Record<string, unknown>[] {
  if (typeof tree !== 'object' || tree === null) return [];
  return [tree as Record<string, unknown>, ...Object.values(tree).flatMap(nodesIn)];
}

/** The parts of a reference such as `input.files`. Any other term has none. */
const partsOf = (term: unknown) => ((term as Term).type === 'ref' ? ((term as Term).value as Term[]) : []);

/** Every name that a module uses, leaving out those that its rules are given. */
function namesUsedIn({ imports, rules = [] }: ParsedModule): string[] {
  const uses = rules.map((rule) => ({ ...rule, head: [rule.head.key, rule.head.value] }));
  return nodesIn([imports, uses]).flatMap(({ value }) => (typeof value === 'string' ? value : []));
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

/** `opa check` does not follow the input's schema into the body of `every`. */
export function findUnknownFields(modules: Record<string, ParsedModule>): Problem[] {
  return Object.entries(modules).flatMap(([file, module]) =>
    nodesIn(module.rules).flatMap(({ domain, value: item, body }) => {
      const [root, list, ...deeper] = partsOf(domain ?? {}).map(({ value }) => String(value));
      const facts = Object.entries(actionFactsSchema.shape).find(([name]) => name === list)?.[1];
      if (root !== 'input' || !facts || !('element' in facts) || deeper.length > 0) return [];
      return nodesIn(body).flatMap((node) => {
        const [head, field] = partsOf(node);
        if (head?.value !== (item as Term).value || field?.type !== 'string') return [];
        const name = String(field.value);
        if (Object.hasOwn(facts.element.shape, name)) return [];
        return {
          file,
          row: (node.location as Located['location']).row,
          message: `undefined ref: input.${list}[_].${name}`,
        };
      });
    }),
  );
}
