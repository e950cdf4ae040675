import { FAVOUR_FIRSTS, fuse } from './fusion.ts';
import { passagesOf } from './passages.ts';
import type { Section } from './sections.ts';

/** How many of a search's best sections a reranker reads. */
export const CANDIDATES = 12;
/** Enough for any section but one of very long lines. */
const MAX_PASSAGES_EACH = 12;

/** A section scores as its best passage. That order is fused with the one given. */
export async function reranked(sections: Section[], score: (texts: string[]) => Promise<number[]>): Promise<Section[]> {
  const passages = sections.map((section) => passagesOf(section).slice(0, MAX_PASSAGES_EACH));
  const scores = await score(passages.flat());
  const best = passages.map(({ length }) => Math.max(...scores.splice(0, length)));
  const given = [...sections.keys()];
  const scored = given.toSorted((a, b) => (best[b] ?? 0) - (best[a] ?? 0));
  return fuse([scored, given], FAVOUR_FIRSTS).flatMap((id) => sections[id] ?? []);
}
