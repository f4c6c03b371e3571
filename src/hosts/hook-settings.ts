import { existsSync, lstatSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify, parse, printParseErrorCode, type JSONPath, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { readTextFile } from '../config/text-file.js';
import { describeIssues } from '../support/validate.js';
import { outermostSole, unusableSettings, valueAt } from './setting-path.js';

export type Handler = Record<string, unknown>;

const settingsSchema = z.looseObject({
  hooks: z.record(z.string(), z.unknown()).optional(),
});
const groupsSchema = z
  .array(z.looseObject({ hooks: z.array(z.record(z.string(), z.unknown())).default([]) }))
  .default([]);

/**
 * A JSON settings file with hooks laid out as `{hooks: {Event: [{hooks: [handler]}]}}`. Edits leave the user's
 * other settings, comments and indentation alone.
 */
export class HookSettings {
  values: z.output<typeof settingsSchema>;
  #text: string;

  /** `marker` is text that our handlers hold, and no others. */
  constructor(
    readonly path: string,
    private readonly marker: string,
  ) {
    const text = existsSync(path) ? readTextFile(path) : '';
    this.#text = text.trim() ? text : '{}\n';
    this.values = this.#parse();
  }

  #parse(): z.output<typeof settingsSchema> {
    const errors: ParseError[] = [];
    const value: unknown = parse(this.#text, errors, { allowTrailingComma: true });
    const [error] = errors;
    if (error) {
      const line = this.#text.slice(0, error.offset).split('\n').length;
      throw this.#unusable(`:${line}: not valid JSON (${printParseErrorCode(error.error)})`);
    }
    return this.#checked(settingsSchema, value, []);
  }

  /** The new content, or `undefined` when nothing is left in a file that need not stay. */
  get content(): string | undefined {
    return this.#text.replaceAll(/\s/g, '') === '{}' && !this.isLink ? undefined : this.#text;
  }

  get isLink(): boolean {
    return lstatSync(this.path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  }

  /** Makes `handler` our one handler for `event`, or with `undefined` removes ours. */
  setHandler(event: string, handler: Handler | undefined, groupFields: object = {}): void {
    const ours = this.#placesOf(event);
    // Ours is replaced where it stands, so that connecting again changes nothing.
    const [kept] = handler ? ours.splice(0, 1) : [];
    for (const place of ours.toReversed()) this.#remove(place);
    if (kept) this.#set(kept, handler);
    else if (handler) this.#set(['hooks', event, -1], { ...groupFields, hooks: [handler] });
  }

  /** Our handlers for `event`. */
  handlers(event: string): Handler[] {
    return this.#groups(event).flatMap((group) => group.hooks.filter((handler) => this.#isOurs(handler)));
  }

  /** The `matcher` of each group that holds a handler of ours. */
  matchers(event: string): unknown[] {
    return this.#groups(event)
      .filter((group) => group.hooks.some((handler) => this.#isOurs(handler)))
      .map((group) => group.matcher);
  }

  /** Every handler of `event` in order, with its place. */
  places(event: string): { group: number; index: number; ours: boolean; handler: Handler }[] {
    return this.#groups(event).flatMap((group, groupIndex) =>
      group.hooks.map((handler, index) => ({
        group: groupIndex,
        index,
        ours: this.#isOurs(handler),
        handler,
      })),
    );
  }

  get(path: string[]): unknown {
    return valueAt(this.values, path);
  }

  /** `undefined` removes the setting, with the objects around it that held nothing else. */
  set(path: string[], value: unknown): void {
    if (isDeepStrictEqual(this.get(path), value)) return;
    this.#set(value === undefined ? outermostSole(this.values, path) : path, value);
  }

  #placesOf(event: string): JSONPath[] {
    return this.places(event)
      .filter(({ ours }) => ours)
      .map(({ group, index }) => ['hooks', event, group, 'hooks', index]);
  }

  #isOurs({ url, command }: Handler): boolean {
    return [url, command].some((text) => typeof text === 'string' && text.includes(this.marker));
  }

  #groups(event: string) {
    return this.#checked(groupsSchema, this.values.hooks?.[event], ['hooks', event]);
  }

  /** Removes a handler, with the group, event and `hooks` key that held nothing else. */
  #remove(place: JSONPath): void {
    const groups = this.#groups(place[1] as string);
    let depth = place.length;
    if (groups[place[2] as number]?.hooks.length === 1) depth = 3;
    if (depth === 3 && groups.length === 1) depth = 2;
    if (depth === 2 && Object.keys(this.values.hooks ?? {}).length === 1) depth = 1;
    this.#set(place.slice(0, depth), undefined);
  }

  #set(path: JSONPath, value: unknown): void {
    const indent = /^[ \t]+(?=")/m.exec(this.#text)?.[0] ?? '  ';
    const formattingOptions = { insertSpaces: !indent.startsWith('\t'), tabSize: indent.length };
    try {
      this.#text = applyEdits(this.#text, modify(this.#text, path, value, { formattingOptions }));
    } catch {
      throw this.#unusable(`: ${path.join('.')} cannot be set, because what holds it is of another type`);
    }
    // Parsing again proves that the edit left a file the host can read.
    this.values = this.#parse();
  }

  #checked<Schema extends z.ZodType>(schema: Schema, value: unknown, place: JSONPath): z.output<Schema> {
    const parsed = schema.safeParse(value);
    if (!parsed.success) throw this.#unusable(`: ${describeIssues(parsed.error, place)}`);
    return parsed.data;
  }

  #unusable(problem: string): Error {
    return unusableSettings(this.path, problem);
  }
}
