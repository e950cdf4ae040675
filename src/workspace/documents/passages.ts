import type { Section } from './sections.ts';

/** About 250 tokens of English, which leaves a model of 512 room for a query and for denser text. */
const PASSAGE_BYTES = 1000;

/**
 * A section in pieces of even size that a small model can read whole. There is always at least one. Stored vectors
 * stand in this order, so a run that has them needs the same cuts for good.
 */
export function passagesOf({ text }: Pick<Section, 'text'>): string[] {
  // Rules and a table of contents' dots take a token a character, and say nothing.
  const plain = text
    .replace(/\s+/g, ' ')
    .replace(/([-=_.*~·] ?)\1{3,}/g, '$1')
    .trim();
  const count = Math.ceil(Buffer.byteLength(plain) / PASSAGE_BYTES);
  const passages: string[] = [];
  for (let start = 0, left = count; left > 0; left--) {
    const even = start + Math.ceil((plain.length - start) / left);
    const space = plain.slice(even, even + 30).indexOf(' ');
    const end = even + Math.max(space, 0);
    passages.push(plain.slice(start, end).trim().toWellFormed());
    start = end;
  }
  return passages;
}
