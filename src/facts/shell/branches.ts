import type { SyntaxNode } from 'unbash';
import { flowOf } from '../flow.js';
import type { Holes } from '../holes.js';
import type { Scope } from '../scope.js';

/** Whether a command is a question. Any other is taken to succeed, so that what follows its `&&` runs. */
export function isTest(node: SyntaxNode): boolean {
  if (node.type === 'Pipeline') return node.commands.slice(-1).some(isTest);
  if (node.type === 'Command') return /^(\[|test|grep|which|type|false)$/.test(node.name?.value ?? '');
  return node.type === 'TestCommand' || node.type === 'ArithmeticCommand';
}

/** Gives `scope` every directory and value that it can have once one of the `outcomes` has come about. */
export function mergeOutcomes(scope: Scope, outcomes: Scope[], holes: Holes): void {
  if (outcomes.some((each) => each.directories !== scope.directories))
    scope.moveToOneOf(outcomes.flatMap((each) => each.directories));
  for (const name of new Set(outcomes.flatMap((each) => [...each.own.keys()]))) {
    const values = outcomes.map((each) => each.getAll(name)).filter((each) => each !== undefined);
    const texts = [...new Set(values.map((each) => each.join(' ')))];
    // Words that the shell would split are more than one path.
    const choices = texts.some((text) => /\s/.test(text)) ? undefined : texts;
    if (texts.length === 1) scope.set(name, values[0] ?? []);
    else scope.set(name, holes.add(`$${name}`, flowOf(holes.flowsIn(texts)), choices));
  }
}
