import { forEachChild, parse } from 'unbash';
import type { AndOr, Assignment, Command, ParsedScript, Redirection, SyntaxNode, While, Word } from 'unbash';
import { COMMAND_COST, LimitReached, type Analysis } from '../analysis.js';
import { concatenate, deliver, flowOf, literal, NOTHING, type Flow } from '../flow.js';
import { hasHole } from '../holes.js';
import type { Runner } from '../programs/call.js';
import { isKnownProgram, runProgram } from '../programs/run.js';
import type { Scope } from '../scope.js';
import { isCredentialName } from '../text.js';
import { isTest, mergeOutcomes } from './branches.js';
import { nextLevel, type Levels } from './recursion.js';
import { Watchdog } from './watchdog.js';
import { Words, type Substitutions } from './words.js';

const MAX_DEPTH = 200;
const MAX_LINES = 50;
const SETS_VARIABLES = /^(read|mapfile|readarray)$/;

/** Walks a script in the order in which bash would run it. Each step gives what it would print. */
export class Shell implements Runner, Substitutions {
  readonly #words: Words;
  readonly #watchdog = new Watchdog();
  readonly #functions = new Map<string, SyntaxNode>();
  readonly #running = new Map<string, { levels: Levels; forks: number }>();
  /** How many of the commands around this one run without being waited for. */
  #forks = 0;
  /** What the `local` variables of the running function hide. */
  #hidden: Map<string, readonly string[] | undefined> | undefined;
  /** The input of the command being expanded, which its substitutions inherit. */
  #input = NOTHING;
  #depth = 0;

  constructor(readonly analysis: Analysis) {
    this.#words = new Words(analysis, this);
  }

  script(source: string, scope: Scope, input: Flow): Flow {
    this.analysis.spend(source.length);
    return this.#watchdog.watch(source, () => this.#walk(parse(source), scope, input));
  }

  run(words: string[], scope: Scope, input: Flow): Flow {
    const [name = ''] = words;
    const names = hasHole(name) ? this.analysis.holes.spellings(name) : [name];
    if (names.length === 1) return this.#nested(() => runProgram(this, words, scope, input));
    // A branch may have left the name empty, as with an optional `$SUDO`.
    const lines = names.map((each) => (each ? [each, ...words.slice(1)] : words.slice(1)));
    return flowOf(lines.map((line) => this.#nested(() => this.run(line, scope, input))));
  }

  substitute(script: ParsedScript | undefined, scope: Scope): Flow {
    if (!script) throw new LimitReached('The call is nested too deeply.');
    // The parser reads a substitution again for each one around it. Deep ones cost more, to end that early.
    this.analysis.spend((script.end - script.pos) * Math.ceil(this.#depth / 8));
    const input = this.#input;
    const output = this.#walk(script, scope.child(), input);
    this.#input = input;
    return output;
  }

  scan(node: SyntaxNode, scope: Scope): void {
    if (node.type === 'Script') this.substitute(node, scope);
    else this.#nested(() => forEachChild(node, (child) => this.scan(child, scope)));
  }

  #nested<Result>(step: () => Result): Result {
    if (++this.#depth > MAX_DEPTH) throw new LimitReached('The call is nested too deeply.');
    const result = step();
    this.#depth--;
    return result;
  }

  #walk(node: SyntaxNode, scope: Scope, input: Flow): Flow {
    return this.#nested(() => this.#step(node, scope, input));
  }

  #step(node: SyntaxNode, scope: Scope, input: Flow): Flow {
    const walk = (child: SyntaxNode) => this.#walk(child, scope, input);
    switch (node.type) {
      case 'Script':
      case 'CompoundList':
        if (node.type === 'Script' && node.errors?.[0])
          this.analysis.unknown('syntax', node.errors[0].message);
        return concatenate(
          node.commands.map(({ command, background }) =>
            background ? this.#forked(command, scope, input) : walk(command),
          ),
        );
      case 'Command':
        return this.#command(node, scope, input);
      case 'AndOr':
        return this.#andOr(node, scope, input);
      case 'Pipeline':
        if (node.commands.length === 1) return concatenate(node.commands.map(walk));
        return node.commands.reduce(
          (piped, each, at) =>
            at < node.commands.length - 1
              ? this.#forked(each, scope, piped)
              : this.#walk(each, scope.child(), piped),
          input,
        );
      case 'Subshell':
      case 'Coproc':
        return this.#walk(node.body, scope.child(), input);
      case 'BraceGroup':
        return walk(node.body);
      case 'Redirected':
        return this.#redirected(node.redirects, scope, input, (piped) =>
          this.#walk(node.command, scope, piped),
        );
      case 'If': {
        const tests = [node, ...node.elif];
        const clauses = tests.map((each) => walk(each.clause));
        return concatenate([
          ...clauses,
          this.#oneOf([...tests.map((each) => each.then), node.else], scope, input),
        ]);
      }
      case 'Case':
        for (const word of [node.word, ...node.items.flatMap((item) => item.pattern)]) this.scan(word, scope);
        return this.#oneOf([...node.items.map((item) => item.body), undefined], scope, input);
      case 'For':
      case 'Select': {
        const given =
          node.wordlist?.flatMap((word) => this.#words.fields(word, scope)) ?? scope.getAll('@') ?? [];
        const values = given.length > 0 ? given : [this.analysis.holes.add(`$${node.name.value}`)];
        return concatenate(values.map((value) => (scope.set(node.name.value, value), walk(node.body))));
      }
      case 'While':
        return this.#while(node, scope, input);
      case 'ArithmeticFor':
        for (const each of [node.initialize, node.test, node.update]) if (each) this.scan(each, scope);
        return walk(node.body);
      case 'Function':
        this.#functions.set(node.name.value, node.body);
        return NOTHING;
      default:
        this.scan(node, scope);
        return NOTHING;
    }
  }

  /** Branches of which one runs. An absent one does nothing. */
  #oneOf(branches: (SyntaxNode | undefined)[], scope: Scope, input: Flow): Flow {
    const outcomes: Scope[] = [];
    const outputs = branches.map((branch) => {
      const inner = scope.child();
      outcomes.push(inner);
      return branch ? this.#walk(branch, inner, input) : NOTHING;
    });
    mergeOutcomes(scope, outcomes, this.analysis.holes);
    return concatenate(outputs);
  }

  #andOr({ commands, operators }: AndOr, scope: Scope, input: Flow): Flow {
    // What follows a test may not run.
    let current = scope;
    const outputs = commands.map((command, at) => {
      if (operators[at - 1] === '||') return this.#oneOf([command, undefined], current, input);
      const output = this.#walk(command, current, input);
      if (current === scope && operators[at] === '&&' && isTest(command)) current = scope.child();
      return output;
    });
    if (current !== scope) mergeOutcomes(scope, [current, scope.child()], this.analysis.holes);
    return concatenate(outputs);
  }

  /** `while read` sees each line of a known input in turn. */
  #while(node: While, scope: Scope, input: Flow): Flow {
    const lines = input.text?.split('\n').filter(Boolean) ?? [];
    const inputs = lines.length > 0 && lines.length <= MAX_LINES ? lines.map(literal) : [flowOf([input])];
    return concatenate(
      inputs.flatMap((line) => [
        this.#walk(node.clause, scope, line),
        this.#oneOf([node.body, undefined], scope, NOTHING),
      ]),
    );
  }

  #assign({ name, value, append }: Assignment, from: Scope, into: Scope): string {
    const before = append ? (from.getAll(name) ?? [this.analysis.holes.add(`$${name}`)]) : [];
    const values =
      value.type === 'Word'
        ? [before.join('') + this.#words.text(value, from)]
        : [...before, ...value.elements.flatMap((word) => this.#words.fields(word, from))];
    this.analysis.spend(values.length);
    // Filled into another command, a password would lose the name by which the redactor knows it.
    const isSecret =
      isCredentialName(name.toUpperCase()) && values.every((each) => /^[^~./]/.test(each) && !hasHole(each));
    into.set(name, isSecret ? this.analysis.holes.add(`$${name}`) : values);
    return `${name}=${values.join(' ')}`;
  }

  #command(node: Command, scope: Scope, input: Flow): Flow {
    this.analysis.spend(COMMAND_COST / 3);
    this.#input = input;
    const words = node.name ? this.#words.fields(node.name, scope) : [];
    for (const word of node.args)
      if (word.type === 'Assignment') {
        if (words[0] === 'local' && !this.#hidden?.has(word.name))
          this.#hidden?.set(word.name, scope.own.get(word.name));
        words.push(this.#assign(word, scope, scope));
      } else for (const field of this.#words.fields(word, scope)) words.push(field);
    const own = words.length > 0 && node.prefix.length > 0 ? scope.child() : scope;
    for (const each of node.prefix) if (each.type === 'Assignment') this.#assign(each, own, own);

    const output = this.#redirected(node.redirects, scope, input, (piped) => {
      const [name, ...args] = words;
      // `$(< file)` is the contents of the file.
      if (name === undefined) return piped === input ? NOTHING : piped;
      const body = this.#functions.get(name);
      if (!body) return this.run(words, own, piped);
      const printed = this.#callFunction(name, body, args, own, piped);
      // The definition may have been in a branch or subshell, which leaves the program of that name in force.
      return isKnownProgram(name) ? concatenate([printed, this.run(words, own, piped)]) : printed;
    });
    scope.directories = own.directories;
    // In `IFS= read line` the prefix ends with the command, and what was read stays.
    if (own !== scope && SETS_VARIABLES.test(words[0] ?? ''))
      for (const [name, values] of own.own)
        if (!node.prefix.some((each) => each.type === 'Assignment' && each.name === name))
          scope.set(name, values);
    return output;
  }

  #callFunction(name: string, body: SyntaxNode, args: string[], scope: Scope, input: Flow): Flow {
    const running = this.#running.get(name);
    const { levels = [], forks = this.#forks } = running ?? {};
    // A function that starts copies of itself side by side fills the machine with them.
    const next = this.#forks > forks ? 'endless' : nextLevel(levels, args);
    if (next === 'endless') this.analysis.unknown('limit', `The function ${name} calls itself.`);
    if (next !== 'follow') return flowOf([input]);

    const outer = this.#hidden;
    const hidden = (this.#hidden = new Map([['@', scope.own.get('@')]]));
    this.#running.set(name, { levels: [...levels, args], forks });
    scope.set('@', args);
    const printed = this.#walk(body, scope, input);
    for (const [variable, values] of hidden)
      if (values) scope.set(variable, values);
      else scope.own.delete(variable);
    this.#hidden = outer;
    if (running) this.#running.set(name, running);
    else this.#running.delete(name);
    return printed;
  }

  #forked(node: SyntaxNode, scope: Scope, input: Flow): Flow {
    this.#forks++;
    const output = this.#walk(node, scope.child(), input);
    this.#forks--;
    return output;
  }

  #redirected(
    redirects: readonly Redirection[],
    scope: Scope,
    piped: Flow,
    run: (input: Flow) => Flow,
  ): Flow {
    if (redirects.length === 0) return run(piped);
    const { analysis } = this;
    const withHoles = (text: string) => flowOf(analysis.holes.flowsIn([text]), text);
    let input = piped;
    const outputs: { target: string; isMain: boolean; appends: boolean }[] = [];
    const readers: Word[] = [];
    for (const redirect of redirects) {
      if (redirect.type === 'HereDoc') input = withHoles(this.#words.text(redirect.body, scope));
      else if (!redirect.target) continue;
      else if (redirect.type === 'HereString')
        input = withHoles(`${this.#words.text(redirect.target, scope)}\n`);
      else if (redirect.target.text.startsWith('>(')) readers.push(redirect.target);
      else {
        const { operator, descriptor } = redirect;
        const target = this.#words.text(redirect.target, scope);
        if (operator.endsWith('&') && /^(\d+-?|-)$/.test(target)) {
          if (target === '2' && !descriptor)
            outputs.push({ target: '/dev/stderr', isMain: true, appends: false });
          continue;
        }
        if (operator[0] === '<') input = analysis.read(target, scope);
        const isMain =
          operator !== '<>' && (!descriptor || ('value' in descriptor && descriptor.value === 1));
        if (operator.includes('>')) outputs.push({ target, isMain, appends: operator.endsWith('>>') });
      }
    }
    // The file name is resolved before a `cd` inside the command can move the shell.
    const start = scope.child();
    const output = run(input);
    for (const { target, isMain, appends } of outputs) {
      const before = appends ? analysis.contentsOf(target, start) : undefined;
      analysis.write(target, start, isMain ? concatenate([before ?? NOTHING, output]) : NOTHING);
    }
    for (const reader of readers) {
      this.#input = output;
      deliver(withHoles(this.#words.text(reader, start)), 'output');
    }
    return outputs.some(({ isMain }) => isMain) ? NOTHING : output;
  }
}
