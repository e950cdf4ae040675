import { diffArrays } from 'diff';
import { DAMAGED, type Document, encodeExactly, PLACEHOLDER, type TextWithBytes } from './document.ts';
import { Refusal } from './refusal.ts';

const MAX_LINE_EDITS = 2000;

/** New text for a range of a document's text. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** The splices are in order and do not overlap. */
export function applySplices(document: Document, splices: Splice[]): Document {
  if (splices.length > 0 && !document.isExact) {
    const message = `${document.path} may not be ${document.encoding}, as it seems, so an edit could change other bytes of it.`;
    throw new Refusal('not_text', message, 'Leave this file as it is. It must be saved as UTF-8 first.');
  }
  refuseCutPlaceholders(document, splices);
  const reader = new TextReader(document);
  const passages = splices.flatMap(({ start, end, text }) => {
    const kept = reader.take(start - reader.offset);
    const old = reader.take(end - start);
    const ending = reader.nextEnding ?? document.endings.at(-1) ?? encodeExactly('\n', document);
    return [kept, ...replacement(old, text.replaceAll('\r\n', '\n'), ending, document)];
  });
  passages.push(reader.take(document.text.length - reader.offset));
  return {
    ...document,
    text: passages.map(({ text }) => text).join(''),
    endings: passages.flatMap(({ endings }) => endings),
    damage: passages.flatMap(({ damage }) => damage),
  };
}

export function countOf(character: string, text: string): number {
  return text.split(character).length - 1;
}

/** Lines that the new text only repeats keep their bytes, and the others inherit from those that they replace. */
function replacement(old: TextWithBytes, text: string, lineEnding: Buffer, document: Document): TextWithBytes[] {
  const reader = new TextReader(old);
  const isUniform = old.damage.length === 0 && old.endings.every((ending) => ending.equals(lineEnding));
  let previous: Buffer | undefined;
  return (isUniform ? [{ length: old.text.length, text }] : blocksOf(old.text, text)).map((block) => {
    const first = reader.nextEnding ?? lineEnding;
    const { text: replaced, endings, damage } = reader.take(block.length);
    // The last line that is replaced may end outside the splice.
    const open = replaced !== '' && !replaced.endsWith('\n');
    const spare = open ? lineEnding : (endings.at(-1) ?? previous ?? first);
    previous = endings.at(-1) ?? previous;
    const inherit = (character: string, from: Buffer[], otherwise: () => Buffer) =>
      Array.from({ length: countOf(character, block.text) }, (_, index) => from[index] ?? otherwise());
    return {
      text: block.text,
      endings: inherit('\n', endings, () => spare),
      damage: inherit(DAMAGED, damage, () => encodeExactly(DAMAGED, document)),
    };
  });
}

/** Stretches of the old text, by their length, each with the text that takes its place. */
function blocksOf(before: string, after: string): { length: number; text: string }[] {
  const linesOf = (text: string) => text.split(/(?<=\n)/);
  const parts = diffArrays(linesOf(before), linesOf(after), { maxEditLength: MAX_LINE_EDITS });
  if (!parts) return [{ length: before.length, text: after }];
  return parts.flatMap(({ value, added, removed }, index) => {
    const text = value.join('');
    const next = parts[index + 1];
    if (removed) return [{ length: text.length, text: next?.added ? next.value.join('') : '' }];
    if (added) return parts[index - 1]?.removed ? [] : [{ length: 0, text }];
    return [{ length: text.length, text }];
  });
}

function refuseCutPlaceholders({ path, text, hidden }: Document, splices: Splice[]): void {
  if (hidden.size === 0) return;
  const cuts = new Set(splices.flatMap(({ start, end }) => [start, end]));
  for (const { 0: placeholder, index } of text.matchAll(PLACEHOLDER)) {
    if (![...placeholder.slice(1)].some((_, offset) => cuts.has(index + 1 + offset))) continue;
    throw new Refusal(
      'cut_placeholder',
      `The edit would change part of ${placeholder}, which stands for a secret in ${path}.`,
      'Match the whole placeholder, or none of it.',
    );
  }
}

class TextReader {
  offset = 0;
  private lines = 0;
  private damaged = 0;

  constructor(private readonly passage: TextWithBytes) {}

  /** Of the line that the reader is in. */
  get nextEnding(): Buffer | undefined {
    return this.passage.endings[this.lines];
  }

  take(length: number): TextWithBytes {
    const text = this.passage.text.slice(this.offset, this.offset + length);
    const endings = this.passage.endings.slice(this.lines, this.lines + countOf('\n', text));
    const damage = this.passage.damage.slice(this.damaged, this.damaged + countOf(DAMAGED, text));
    this.offset += length;
    this.lines += endings.length;
    this.damaged += damage.length;
    return { text, endings, damage };
  }
}
