import { setImmediate } from 'node:timers/promises';
import MiniSearch from 'minisearch';
import { chunks } from '../../contracts/collections.ts';
import type { Section } from './sections.ts';

const DEPTH = 50;
/** Reciprocal rank fusion's usual constant. */
const FUSION = 60;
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
    private readonly spread: Map<string, number>,
    /** One of unit length for each section, end to end. */
    private readonly vectors: Float32Array | undefined,
  ) {}

  static async of(sections: Section[], vectors?: Float32Array): Promise<Ranking> {
    const spread = new Map<string, number>();
    const tokenize = (text: string) => {
      const terms = termsOf(text);
      for (const term of new Set(terms)) spread.set(term, (spread.get(term) ?? 0) + 1);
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
    return new Ranking(sections, index, spread, vectors);
  }

  /** The best sections for several wordings of one question, without those that nearly repeat a better one. */
  search(queries: string[], queryVectors: Float32Array[], limit: number): Section[] {
    const lists = [
      ...queries.map((query) => this.matching(query)),
      ...queryVectors.map((vector) => this.nearest(vector)),
    ];
    const scores = new Map<number, number>();
    for (const list of lists)
      for (const [rank, id] of list.entries()) scores.set(id, (scores.get(id) ?? 0) + 1 / (FUSION + rank));

    const chosen: { section: Section; summaryForLead: Gist }[] = [];
    for (const [id] of [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0])) {
      const section = this.sections[id];
      if (!section || chosen.length === limit) break;
      const summaryForLead = gistOf(section.text);
      if (!chosen.some((other) => areAlike(summaryForLead, other.summaryForLead)))
        chosen.push({ section, summaryForLead });
    }
    return chosen.map(({ section }) => section);
  }

  private matching(query: string): number[] {
    const known = termsOf(query).filter((term) => this.spread.has(term));
    const rare = known.filter((term) => (this.spread.get(term) ?? 0) <= COMMON_AT);
    const results = this.index.search(query, { tokenize: () => (rare.length > 0 ? rare : known) });
    return results.slice(0, DEPTH).map(({ id }) => id);
  }

  private nearest(query: Float32Array): number[] {
    const { vectors, sections } = this;
    if (vectors?.length !== sections.length * query.length) return [];
    const similarity = Float32Array.from(sections, (_, id) => {
      let sum = 0;
      for (let at = 0, offset = id * query.length; at < query.length; at++)
        sum += (query[at] ?? 0) * (vectors[offset + at] ?? 0);
      return sum;
    });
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
