import { setImmediate } from 'node:timers/promises';
import MiniSearch from 'minisearch';
import { chunks } from '../../contracts/collections.ts';
import { FAVOUR_AGREEMENT, FAVOUR_FIRSTS, fuse } from './fusion.ts';
import { passagesOf } from './passages.ts';
import type { Section } from './sections.ts';

const DEPTH = 50;
const DUPLICATE_AT = 0.85;
const INDEX_BATCH = 500;
/** A term in more sections than this takes most of a search's time, and adds little to a rarer one. */
const COMMON_AT = 2000;
const COMMON = new Set(
  'a an and are as at be by do does for from how in is it of on or that the this to was what when where which who why with'.split(
    ' ',
  ),
);
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]+/gu;

/** Ranks sections by BM25 and, where it has vectors, by meaning too. */
export class Ranking {
  private constructor(
    private readonly sections: Section[],
    private readonly index: MiniSearch,
    /** In how many sections each term stands. */
    private readonly sectionCounts: Map<string, number>,
    /** Of unit length, end to end. */
    private readonly vectors: Float32Array,
    /** For each vector, the section that it stands for. */
    private readonly owners: number[],
  ) {}

  /** `vectors` holds one for each section, or one for each of their passages. */
  static async of(sections: Section[], vectors?: Float32Array, byPassage = false): Promise<Ranking> {
    const sectionCounts = new Map<string, number>();
    const tokenize = (text: string) => {
      const terms = termsOf(text);
      for (const term of new Set(terms)) sectionCounts.set(term, (sectionCounts.get(term) ?? 0) + 1);
      return terms;
    };
    const index = new MiniSearch({ fields: ['text', 'path'], tokenize, processTerm: (term) => term });
    for (const batch of chunks(
      sections.map(({ path, text }, id) => ({ id, path, text })),
      INDEX_BATCH,
    )) {
      index.addAll(batch);
      await setImmediate(); // Heartbeats must go on.
    }
    const owners = sections.flatMap((section, id) => (byPassage ? passagesOf(section).map(() => id) : id));
    return new Ranking(sections, index, sectionCounts, vectors ?? new Float32Array(), owners);
  }

  /** False for the vector of a model with another length than the stored ones. A search leaves it out. */
  canCompare(query: Float32Array): boolean {
    return this.vectors.length === this.owners.length * query.length;
  }

  /** The best sections for several wordings of one question, without those that nearly repeat a better one. */
  search(queries: string[], queryVectors: Float32Array[], limit: number): Section[] {
    const byMethod = [queries.map((query) => this.matching(query)), queryVectors.map((vector) => this.nearest(vector))];
    const order = fuse(
      byMethod.map((lists) => fuse(lists, FAVOUR_AGREEMENT)),
      FAVOUR_FIRSTS,
    );

    const chosen: { section: Section; gist: Gist }[] = [];
    for (const id of order) {
      const section = this.sections[id];
      if (!section || chosen.length === limit) break;
      const gist = gistOf(section.text);
      if (!chosen.some((other) => areAlike(gist, other.gist))) chosen.push({ section, gist });
    }
    return chosen.map(({ section }) => section);
  }

  private matching(query: string): number[] {
    const known = termsOf(query).filter((term) => this.sectionCounts.has(term));
    const rare = known.filter((term) => (this.sectionCounts.get(term) ?? 0) <= COMMON_AT);
    const results = this.index.search(query, { tokenize: () => (rare.length > 0 ? rare : known) });
    return results.slice(0, DEPTH).map(({ id }) => id);
  }

  /** A section is as near as its nearest passage. */
  private nearest(query: Float32Array): number[] {
    if (!this.canCompare(query)) return [];
    const { vectors, sections } = this;
    const similarity = new Float32Array(sections.length).fill(-1);
    for (const [place, id] of this.owners.entries()) {
      let sum = 0;
      for (let at = 0, offset = place * query.length; at < query.length; at++)
        sum += (query[at] ?? 0) * (vectors[offset + at] ?? 0);
      similarity[id] = Math.max(similarity[id] ?? -1, sum);
    }
    return [...sections.keys()].sort((a, b) => (similarity[b] ?? 0) - (similarity[a] ?? 0)).slice(0, DEPTH);
  }
}

/** Words, the parts of camelCase names, and for scripts without spaces every pair of characters. */
function termsOf(text: string): string[] {
  const spaced = text
    .normalize('NFKC')
    .replace(UNSPACED, (run) => ` ${pairsOf([...run]).join(' ')} `)
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2');
  const words = spaced.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.filter((word) => !COMMON.has(word)).map(singular);
}

function pairsOf(items: string[]): string[] {
  return items.length < 2 ? items : items.slice(1).map((item, index) => `${items[index]}${item}`);
}

function singular(word: string): string {
  return word.length > 3 && word.endsWith('s') ? word.replace(/ies$/, 'y').replace(/(?<![su])s$/, '') : word;
}

interface Gist {
  pairs: Set<string>;
  numbers: string;
}

function gistOf(text: string): Gist {
  const terms = termsOf(text);
  return { pairs: new Set(pairsOf(terms)), numbers: terms.filter((term) => /\d/.test(term)).join() };
}

/** Two sections that differ in a number may be just the conflict that was asked about, so they never are. */
function areAlike(a: Gist, b: Gist): boolean {
  const shared = [...a.pairs].filter((pair) => b.pairs.has(pair)).length;
  return a.numbers === b.numbers && shared >= DUPLICATE_AT * (a.pairs.size + b.pairs.size - shared);
}
