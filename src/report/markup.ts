import { printable } from '../support/printable.js';
import type { Listed } from './report.js';

/** Markup of our own. Anything else that is written into a page is text. */
export class Html {
  constructor(readonly source: string) {}
}

export type Content = Html | string | number | undefined | false | Content[];

const escape = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function sourceOf(content: Content): string {
  if (content instanceof Html) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  if (content === undefined || content === false) return '';
  return typeof content === 'number' ? content.toLocaleString('en-US') : escape(printable(String(content)));
}

/** Not named `html`, or Prettier would rewrite the space in it. */
export function markup(parts: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(parts.map((part, index) => part + sourceOf(contents[index])).join(''));
}

export const lines = (items: Content[]) => items.map((item) => item && markup`<div>${item}</div>`);

/** Keeps the line breaks, so that a checkpoint can be copied out. */
export const block = (text: string) =>
  markup`<pre>${text.split('\n').map((line, index) => markup`${index > 0 && new Html('\n')}${line}`)}</pre>`;

export const time = (iso?: string) => iso && markup`<time>${iso.slice(0, 19).replace('T', ' ')}</time>`;

export type Columns<Item> = Record<string, (item: Item) => Content>;

/** Columns that are empty throughout are left out. */
export function table<Item>(
  title: string,
  { total, items }: Listed<Item>,
  columns: Columns<Item>,
  note?: string,
): Html {
  const heading = markup`<h3>${title} <span>${total}</span></h3>\n`;
  if (total === 0) return markup`${heading}<p class="muted">None.</p>\n`;
  const shown = Object.entries(columns).filter(([, cell]) => items.some((item) => sourceOf(cell(item))));
  const cellOf = (content: Content) =>
    typeof content === 'number' ? markup`<td class="number">${content}</td>` : markup`<td>${content}</td>`;
  return markup`${heading}${note && markup`<p class="muted">${note}</p>`}${
    items.length < total && markup`<p class="cut">Only the first ${items.length} of ${total} are listed.</p>`
  }<div class="table"><table><thead><tr>${shown.map(([name]) => markup`<th>${name}</th>`)}</tr></thead><tbody>
${items.map((item) => markup`<tr>${shown.map(([, cell]) => cellOf(cell(item)))}</tr>\n`)}</tbody></table></div>\n`;
}
