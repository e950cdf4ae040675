/** Each takes a whole run of the final test. */
const MAX_TESTS = 30;

/**
 * The pieces without which a failing whole passes, found by halving. Of two that fail only together, the later is
 * blamed. None is, if it fails with no piece at all.
 */
export async function findCulprits<Piece>(
  pieces: Piece[],
  passesWith: (kept: Piece[]) => Promise<boolean>,
): Promise<Piece[]> {
  if (pieces.length === 0 || !(await passesWith([]))) return [];
  const kept: Piece[] = [];
  const culprits: Piece[] = [];
  let tests = 0;

  /** Returns whether all were kept. */
  async function sift(suspects: Piece[], knownToFail: boolean): Promise<boolean> {
    if (!knownToFail && tests++ < MAX_TESTS && (await passesWith([...kept, ...suspects]))) {
      kept.push(...suspects);
      return true;
    }
    if (suspects.length === 1 || tests >= MAX_TESTS) culprits.push(...suspects);
    else {
      const middle = Math.ceil(suspects.length / 2);
      const firstHalfPassed = await sift(suspects.slice(0, middle), false);
      await sift(suspects.slice(middle), firstHalfPassed);
    }
    return false;
  }

  await sift(pieces, true);
  return culprits;
}
