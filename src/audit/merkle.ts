import { hash } from 'node:crypto';

// Hashes are base64 strings throughout, which Node makes three times as fast as buffers.

export function leafHash(body: string): string {
  return hash('sha256', `\0${body}`, 'base64');
}

const nodeBytes = Buffer.alloc(65, 1);

function nodeHash(left: string, right: string): string {
  nodeBytes.write(left, 1, 32, 'base64');
  nodeBytes.write(right, 33, 32, 'base64');
  return hash('sha256', nodeBytes, 'base64');
}

/** All that is needed to go on appending to a tree: the roots of its complete subtrees, largest first. */
export interface Frontier {
  size: number;
  subtrees: string[];
}

/** An RFC 9162 tree that keeps only its frontier. */
export class MerkleTree implements Frontier {
  size: number;
  readonly subtrees: string[];

  constructor({ size, subtrees }: Frontier = { size: 0, subtrees: [] }) {
    this.size = size;
    this.subtrees = [...subtrees];
  }

  append(leaf: string): void {
    let subtree = leaf;
    for (let size = this.size; size % 2 === 1; size = (size - 1) / 2)
      subtree = nodeHash(this.subtrees.pop() ?? '', subtree);
    this.subtrees.push(subtree);
    this.size++;
  }

  root(): string {
    if (this.subtrees.length === 0) return hash('sha256', '', 'base64');
    return this.subtrees.reduceRight((right, left) => nodeHash(left, right));
  }
}
