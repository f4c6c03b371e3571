import { isObject, type CheckedResult } from '../../../client/index.js';

/** A part of an MCP result on 1.x, or of any result on 2.x. */
export interface Block {
  type: string;
  text?: string;
  resource?: { text?: string };
}

const textIn = (block: Block) => block.text ?? block.resource?.text;

export function textOf(content: Block[] | string = []): string {
  return typeof content === 'string' ? content : content.flatMap((block) => textIn(block) ?? []).join('\n\n');
}

/** The checked text, with the images and files that came beside the original. */
export function checkedContent(content: Block[] | string = [], { result, withheld }: CheckedResult): Block[] {
  const others =
    withheld || typeof content === 'string' ? [] : content.filter((block) => textIn(block) === undefined);
  return [{ type: 'text', text: result }, ...others];
}

export function exitCodeIn(metadata: unknown): number | undefined {
  return isObject(metadata) && Number.isInteger(metadata.exit) ? (metadata.exit as number) : undefined;
}
