import { basename } from 'node:path/posix';
import type { ParameterExpansionPart, ParsedScript, SyntaxNode, Word, WordPart } from 'unbash';
import type { Analysis } from '../analysis.js';
import { flowOf, Mark, type Flow } from '../flow.js';
import { hasHole, HOLE } from '../holes.js';
import { isGlob } from '../paths/glob.js';
import type { Scope } from '../scope.js';
import { isCredentialName } from '../text.js';

/** Marks the end of one field and the start of the next while a word is being put together. */
const BREAK = '\u0003';

const FIELD_COST = 30;
const MAX_SEPARATORS = 128;
const HOLE_OR_CHARACTER = new RegExp(`${HOLE.source}|.`, 'gu');

/** The usual values of variables that the call does not set itself. */
const USUAL = new Map(
  Object.entries({
    TMPDIR: '/tmp',
    TMP: '/tmp',
    TEMP: '/tmp',
    RUNNER_TEMP: '/tmp',
    SHELL: '/bin/bash',
    BASH: '/bin/bash',
    EDITOR: 'vi',
    VISUAL: 'vi',
    PAGER: 'less',
    PYTHON: 'python',
    NODE: 'node',
    PIP: 'pip',
    SUDO: 'sudo',
    CC: 'cc',
    CXX: 'c++',
    MAKE: 'make',
    XDG_CONFIG_HOME: '~/.config',
    XDG_DATA_HOME: '~/.local/share',
    XDG_CACHE_HOME: '~/.cache',
    ZDOTDIR: '~',
    CLAUDE_CONFIG_DIR: '~/.claude',
    CODEX_HOME: '~/.codex',
    DSH_HOME: '~/.dsh',
    KUBECONFIG: '~/.kube/config',
    HOOKGATE_STATE_DIR: '~/.local/share/hookgate',
    AWS_SHARED_CREDENTIALS_FILE: '~/.aws/credentials',
    GOOGLE_APPLICATION_CREDENTIALS: '~/.config/gcloud/application_default_credentials.json',
  }),
);

export interface Substitutions {
  /** Analyses the script of a substitution, and gives its output. */
  substitute(script: ParsedScript | undefined, scope: Scope): Flow;
  /** Analyses every substitution below a node whose value does not matter. */
  scan(node: SyntaxNode, scope: Scope): void;
}

/** The words between a pair of braces. The two ends of a range of numbers stand for all of it. */
function braceOptions(inner: string): string[] {
  if (!/^\w+\.\.\w+/.test(inner) || inner.includes(',')) return inner.split(',');
  if (!/^[a-z]\.\.[a-z]$/i.test(inner)) return inner.split('..', 2);
  const [from, to] = [inner.charCodeAt(0), inner.charCodeAt(3)];
  return Array.from({ length: Math.abs(to - from) + 1 }, (_, at) =>
    String.fromCharCode(Math.min(from, to) + at),
  );
}

/** White space splits even where IFS lacks it, since we may be wrong about what IFS holds. */
function splitFields(text: string, ifs = ''): string {
  const spaced = text.replace(/\s+/g, BREAK);
  if (ifs.trim() === '' || hasHole(ifs)) return spaced;
  const separators = new Set(ifs.slice(0, MAX_SEPARATORS));
  return spaced.replace(HOLE_OR_CHARACTER, (each) => (separators.has(each) ? BREAK : each));
}

/** Works out the values of words, as far as that is possible without running anything. */
export class Words {
  constructor(
    private readonly analysis: Analysis,
    private readonly shell: Substitutions,
  ) {}

  /** The arguments that a word turns into. Globs and `~` stay as they are. */
  fields(word: Word, scope: Scope): string[] {
    const { parts } = word;
    if (!parts) return [word.value];
    let results = [''];
    for (const part of parts) {
      const options =
        part.type === 'BraceExpansion' ? this.#braces(part, scope) : [this.#part(part, scope, true)];
      for (const option of options) this.analysis.spend(results.length * (option.length + FIELD_COST));
      const joined: string[] = [];
      for (const start of results) for (const option of options) joined.push(start + option);
      results = joined;
    }
    const keepsEmpty = /["']/.test(word.text) && !word.text.includes('@');
    const fields = results.length === 0 ? [] : results.join(BREAK).split(BREAK);
    return keepsEmpty ? fields : fields.filter((field) => field !== '');
  }

  /** The value of a word where the shell does not split it: in an assignment, a redirection or a here-document. */
  text(
    word: { text: string; value?: string; parts?: readonly WordPart[] | undefined },
    scope: Scope,
  ): string {
    if (!word.parts) return word.value ?? word.text;
    const text = this.#join(word.parts, scope);
    this.analysis.spend(text.length);
    return text.replaceAll(BREAK, ' ');
  }

  #join(parts: readonly WordPart[], scope: Scope): string {
    return parts.reduce((text, part) => text + this.#part(part, scope, false), '');
  }

  #part(part: WordPart, scope: Scope, splits: boolean): string {
    const split = (text: string) => (splits ? splitFields(text, scope.get('IFS')) : text);
    switch (part.type) {
      case 'Literal':
      case 'SingleQuoted':
      case 'AnsiCQuoted':
        return part.value;
      case 'DoubleQuoted':
      case 'LocaleString':
        return this.#join(part.parts, scope);
      case 'SimpleExpansion':
        return split(this.#lookUp(part.text.slice(1), scope) ?? this.#unset(part.text.slice(1), part.text));
      case 'ParameterExpansion':
        return split(this.#parameter(part, scope));
      case 'CommandExpansion': {
        const output = this.shell.substitute(part.script, scope);
        return output.text === undefined
          ? this.analysis.holes.add(part.text, output)
          : split(output.text.trimEnd());
      }
      case 'ProcessSubstitution':
        return this.analysis.holes.add(part.text, this.shell.substitute(part.script, scope));
      default:
        this.shell.scan(part, scope);
        if (part.type === 'ArithmeticExpansion') return this.analysis.holes.add(part.text);
        if (part.type !== 'ExtendedGlob') return part.text;
        return part.operator === '!' ? '*' : part.text;
    }
  }

  #lookUp(name: string, scope: Scope): string | undefined {
    if (name === '@' || name === '*') return scope.getAll('@')?.join(BREAK);
    if (/^[1-9]\d*$/.test(name)) return scope.getAll('@')?.[Number(name) - 1];
    if (name === 'PWD') return scope.cwd;
    const value = scope.get(name);
    if (value !== undefined || scope.remote) return value;
    const { home, workspace } = this.analysis.place;
    if (name === 'USER' || name === 'LOGNAME') return basename(home);
    return name.endsWith('_PROJECT_DIR') || name === 'GITHUB_WORKSPACE' ? workspace : USUAL.get(name);
  }

  #unset(name: string, source: string): string {
    const isCredential =
      isCredentialName(name) || (this.analysis.loadedSecrets && /(_UR[LI]|DSN)$/.test(name));
    return this.analysis.holes.add(source, isCredential ? flowOf([], undefined, Mark.credential) : undefined);
  }

  #parameter(part: ParameterExpansionPart, scope: Scope): string {
    const { parameter, operation, index, prefix } = part;
    let value = this.#lookUp(parameter, scope);
    if (index) {
      const [values, at] = [scope.getAll(parameter), this.text(index, scope)];
      value = at === '@' || at === '*' ? values?.join(BREAK) : values?.[Number(at)];
    }
    if (!prefix && !operation) return value ?? this.#unset(parameter, part.text);
    if (!prefix && operation?.type === 'Default') {
      const operand = this.text(operation.operand, scope);
      if (operation.operator.endsWith('+')) return value === '' ? '' : operand;
      if (value) return value;
      const usesOperand = operand !== '' && !operation.operator.endsWith('?') && !isCredentialName(parameter);
      if (usesOperand && operation.operator.endsWith('=')) scope.set(parameter, operand);
      return usesOperand ? operand : this.#unset(parameter, part.text);
    }
    if (!prefix && operation?.type === 'Remove') {
      const affix = this.text(operation.operand, scope);
      if (value === undefined || hasHole(affix)) return this.analysis.holes.add(part.text);
      if (affix === '/*' && operation.operator === '%') return value.replace(/\/[^/]*$/, '');
      if (affix === '*/' && operation.operator === '##') return basename(value);
      if (isGlob(affix)) return this.analysis.holes.add(part.text);
      if (operation.operator[0] === '#') return value.startsWith(affix) ? value.slice(affix.length) : value;
      return affix && value.endsWith(affix) ? value.slice(0, -affix.length) : value;
    }
    if (operation) this.shell.scan(operation, scope);
    return this.analysis.holes.add(part.text);
  }

  #braces(part: Extract<WordPart, { type: 'BraceExpansion' }>, scope: Scope): string[] {
    const done: string[] = [];
    const pending = [part.parts ? `{${this.#join(part.parts, scope)}}` : part.text];
    for (let text; (text = pending.pop()) !== undefined;) {
      this.analysis.spend(text.length + 100);
      const group = /\{([^{}]*)\}/.exec(text);
      if (!group) done.push(text);
      else {
        const [before, inner = '', after] = [
          text.slice(0, group.index),
          group[1],
          text.slice(group.index + group[0].length),
        ];
        for (const option of braceOptions(inner).reverse()) pending.push(before + option + after);
      }
    }
    return [...new Set(done)];
  }
}
