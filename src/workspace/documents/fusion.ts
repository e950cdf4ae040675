/** Reciprocal rank fusion's usual constant: what several lists agree on beats the first of one. For wordings of a query. */
export const FAVOUR_AGREEMENT = 60;
/** The first of each list stay near the top. For methods, since one often finds what the other cannot. */
export const FAVOUR_FIRSTS = 2;

/** One order from several, by reciprocal rank. A tie goes to the earlier list. */
export function fuse(lists: number[][], constant: number): number[] {
  const scores = new Map<number, number>();
  for (const list of lists)
    for (const [rank, id] of list.entries()) scores.set(id, (scores.get(id) ?? 0) + 1 / (constant + rank));
  return [...scores].sort((a, b) => b[1] - a[1]).map(([id]) => id);
}
