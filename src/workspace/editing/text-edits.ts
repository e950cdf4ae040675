import { closest } from 'fastest-levenshtein';
import { CUT } from '../long-lines.ts';
import { MAX_TEXT_BYTES } from '../snapshot/classify.ts';
import type { Document } from './document.ts';
import { Refusal } from './refusal.ts';
import { applySplices, countOf, type Splice } from './splice.ts';

const MAX_EDITS = 1000;
const MAX_LINES_NAMED = 10;
const MAX_SHOWN_LENGTH = 200;
const COMMENT = /^(?:\/\/+|\{?\/\*+|#+|<!--|--|;+|\*|(?=\.{3}|…|[[(]\.{3}))/;
const ELISION = new RegExp(
  [
    /\b(?:rest|remainder) (?:of (?:the |this )?[\w ]{1,30} )?(?:is |are |remains? |stays? )?(?:unchanged|the same|omitted|as before)/,
    /^\W*(?:the )?(?:rest|remainder) of (?:the |this )?(?:\w+ )?(?:file|code|tests?|class|function|implementation)(?: here)?\W*$/,
    /(?:\.{3}|…)\W*(?:the )?(?:rest|remaining|existing|unchanged|other|previous|same as)\b/,
    /^\W*(?:existing|remaining|other|previous) (?:\w+ ){1,2}(?:(?:is|are|remains?|stays?) )?(?:unchanged|omitted|the same|(?:goes? )?here)\W*$/,
    /\b(?:omitted|truncated|unchanged) for brevity/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);

export interface TextEdit {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
}

/** Each edit sees the text as the one before left it. */
export function applyEdits(original: Document, edits: readonly TextEdit[]): Document {
  if (edits.length === 0 || edits.length > MAX_EDITS) {
    throw new Refusal('edit_count', `${edits.length} edits were given.`, `Give 1 to ${MAX_EDITS} edits at a time.`);
  }
  const edited = edits.reduce((document, edit, index) => {
    const label = edits.length > 1 ? `oldText of edit ${index + 1}` : 'oldText';
    return applySplices(document, splicesOf(document, edit, label));
  }, original);
  refuseElisions(original, edited);
  return edited;
}

export function replaceText(original: Document, text: string): Document {
  refuseLarge(original.path, text.length);
  const edited = applySplices(original, [{ start: 0, end: original.text.length, text }]);
  refuseElisions(original, edited);
  return edited;
}

export function refuseLarge(path: string, size: number): void {
  if (size <= MAX_TEXT_BYTES) return;
  throw new Refusal('too_large', `${path} would be over 2 MB, which is the limit.`, 'Make a smaller change.');
}

function splicesOf({ path, text }: Document, edit: TextEdit, label: string): Splice[] {
  const wanted = edit.oldText.replaceAll('\r\n', '\n');
  if (wanted === '') {
    throw new Refusal('no_match', `The ${label} is empty.`, 'Quote the text to replace, or write the whole file.');
  }
  const starts: number[] = [];
  // Matches that overlap are just as ambiguous.
  const step = edit.replaceAll ? wanted.length : 1;
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + step)) starts.push(at);
  if (starts.length === 0) {
    throw new Refusal(
      'no_match',
      `The ${label} is not in ${path}.${nearestLine(text, wanted)} No edit was made.`,
      'Copy the text exactly as the file has it now, with its indentation and without line numbers.',
    );
  }
  if (starts.length > 1 && !edit.replaceAll) {
    const lines = starts.slice(0, MAX_LINES_NAMED).map((start) => countOf('\n', text.slice(0, start)) + 1);
    const more = starts.length > lines.length ? ' and later' : '';
    throw new Refusal(
      'many_matches',
      `The ${label} matches ${starts.length} times in ${path}, at lines ${lines.join(', ')}${more}. No edit was made.`,
      'Add neighbouring lines until it matches once, or set replaceAll.',
    );
  }
  refuseLarge(path, text.length + starts.length * (edit.newText.length - wanted.length));
  return starts.map((start) => ({ start, end: start + wanted.length, text: edit.newText }));
}

/** Nearest to the first line of `wanted` that the file lacks, since that is where the quote went wrong. */
function nearestLine(text: string, wanted: string): string {
  const lines = text.split('\n').map((line) => line.slice(0, MAX_SHOWN_LENGTH));
  const quoted = wanted.split('\n', MAX_EDITS).filter((line) => line.trim() !== '');
  const sought = quoted.find((line) => !text.includes(line)) ?? quoted[0];
  if (sought === undefined || text === '') return '';
  const trimmed = lines.map((line) => line.trim());
  const index = trimmed.indexOf(closest(sought.trim().slice(0, MAX_SHOWN_LENGTH), trimmed));
  return ` The nearest is line ${index + 1}: ${JSON.stringify(lines[index])}.`;
}

function refuseElisions(before: Document, after: Document): void {
  const mark = after.text.match(CUT)?.find((each) => !before.text.includes(each));
  if (mark) {
    const message = `${mark} stands for part of a long line of ${after.path}, which would be lost.`;
    throw new Refusal('elision', message, 'Use edit_file, and quote only text on one side of that mark.');
  }
  const linesOf = ({ text }: Document) => text.split('\n').map((line) => line.trim());
  const known = new Set(linesOf(before));
  const isElision = (line: string) => {
    const isSpread = /^[[(]?\.{3}\w+\b(?! [a-z])/.test(line);
    return line.length < MAX_SHOWN_LENGTH && !isSpread && COMMENT.test(line) && ELISION.test(line);
  };
  const elision = linesOf(after).find((line) => !known.has(line) && isElision(line));
  if (elision === undefined) return;
  throw new Refusal(
    'elision',
    `${JSON.stringify(elision)} stands in for code that would be lost from ${after.path}.`,
    'Write the code out in full, or edit only the parts that change.',
  );
}
