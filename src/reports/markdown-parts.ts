import type { Quoted } from '../contracts/findings.ts';
import { excerptLines } from './excerpt.ts';
import { code, codeBlock } from './markdown-text.ts';
import { placeOf, webAddressOf } from './wording.ts';

export function excerpt(evidence: Quoted): string[] {
  return [
    linkTo(evidence) + (evidence.role ? ` (${evidence.role})` : ''),
    codeBlock(excerptLines(evidence).map(({ number, text }) => `${number} | ${text}`.trimEnd())),
  ];
}

/** Its place, as a link if it has an address. */
export function linkTo(evidence: Quoted): string {
  const [place, url] = [code(placeOf(evidence)), webAddressOf(evidence)];
  return url ? `[${place}](${url})` : place;
}

/** `title` is Muster's own text. */
export function folded(title: string, blocks: string[]): string[] {
  return [`<details><summary>${title}</summary>`, ...blocks, '</details>'];
}

export function section(title: string, blocks: string[]): string[] {
  return blocks.length > 0 ? [`## ${title}`, ...blocks] : [];
}

export function bullets<T>(items: readonly T[], show: (item: T) => string): string[] {
  return items.length > 0 ? [items.map((item) => `- ${show(item)}`).join('\n')] : [];
}
