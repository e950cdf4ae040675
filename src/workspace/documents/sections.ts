import type { Span } from '../../contracts/snapshot.ts';
import { readBatches, type Source } from '../source.ts';

export interface Section extends Span {
  text: string;
}

const SOFT_CHARS = 2000;
const HARD_CHARS = 4000;
const MIN_CHARS = 80;
const HEADING = /^(#{1,6} \S|\[page \d+(, OCR)?\]$|={1,6} \S)/;
const UNDERLINE = /^(={3,}|-{3,}|~{3,})\s*$/;

/** What ranked search returns: whole sections, in path order. */
export async function sectionsOf(source: Source, paths: string[]): Promise<Section[]> {
  const sections: Section[] = [];
  for await (const files of readBatches(source, paths, 1 << 20)) {
    for (const { path, lines } of files) for (const section of cut(path, lines)) sections.push(section);
  }
  return sections;
}

/** At headings and pages; a long section at a blank line, or failing that anywhere. */
function* cut(path: string, lines: readonly string[]): Generator<Section> {
  let [start, chars, isFenced] = [0, 0, false];
  for (let index = 0; index <= lines.length; index++) {
    const line = lines[index];
    const isHeading = !isFenced && line && (HEADING.test(line) || UNDERLINE.test(lines[index + 1] ?? ''));
    const isCut =
      line === undefined || (isHeading && chars > MIN_CHARS) || chars > (line.trim() === '' ? SOFT_CHARS : HARD_CHARS);
    if (isCut) {
      const text = lines.slice(start, index).join('\n');
      if (text.trim() !== '') yield { path, startLine: start + 1, endLine: index, text };
      [start, chars] = [index, 0];
    }
    if (line?.startsWith('```')) isFenced = !isFenced;
    chars += (line?.length ?? 0) + 1;
  }
}
