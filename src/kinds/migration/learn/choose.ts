// Of the proposed rewrites, keeps those that reproduce every accepted change in which they match.
import { extname } from 'node:path';
import { groupBy } from '../../../contracts/collections.ts';
import type { Rewrite } from '../../../contracts/playbook.ts';
import { findRewrites, type RewriteMatch } from '../../../workspace/editing/find-rewrites.ts';
import type { Learning } from '../types.ts';
import type { Example } from './derive.ts';

const MAX_REASONS = 20;
const ROUNDS = 3;
/** A rewrite with more exceptions than this is not looked into. */
const MAX_MISSES = 100;

interface Taken {
  rewrite: Rewrite;
  matches: RewriteMatch[];
  /** The files in which it has been seen to hold. */
  paths: string[];
}

/** `used` are the migrators' own, in their order. Some hold only after others, such as one that adds an import. */
export async function chooseRewrites(used: Rewrite[], derived: Rewrite[], given: Example[]): Promise<Learning> {
  const chosen: Taken[] = [];
  const reasons = new Map<Rewrite, string>();
  let examples = given;
  for (let round = 0; round < ROUNDS; round++) {
    const left = used.filter((rewrite) => !chosen.some((each) => each.rewrite === rewrite));
    const taken = await chooseOnce(left, round === 0 ? derived : [], examples, reasons);
    if (taken.length === 0) break;
    chosen.push(...taken);
    const matchesIn = matchesByPath(taken);
    examples = examples.map((each) => ({ ...each, before: applied(each.before, matchesIn.get(each.name)) }));
  }
  for (const { rewrite } of chosen) reasons.delete(rewrite);
  return {
    rewrites: chosen.map(({ rewrite, paths }) => ({
      ...rewrite,
      files: [...new Set(paths.map((path) => `*${extname(path)}`))],
    })),
    setAside: [...reasons].slice(0, MAX_REASONS).map(([rewrite, reason]) => ({ rewrite, reason })),
    isComplete: examples.length > 1 && examples.every(({ before, after }) => squeezed(before) === squeezed(after)),
  };
}

/** Adds to `reasons` why each that matches is not taken. */
async function chooseOnce(used: Rewrite[], derived: Rewrite[], examples: Example[], reasons: Map<Rewrite, string>) {
  const proposals = [...used, ...derived];
  const found = await findRewrites(
    proposals,
    examples.map(({ name, before }) => ({ path: name, text: before })),
  );
  const reproduces = reproducer(examples);
  const taken: Taken[] = [];
  /** By rewrite: the files in which it finishes an earlier one's work. */
  const finishers = new Map<Rewrite, string[]>();
  for (const [index, rewrite] of proposals.entries()) {
    const claimed = matchesByPath(taken);
    const own = (found[index] ?? []).filter(
      ({ path, start, end }) => !claimed.get(path)?.some((other) => other.start < end && start < other.end),
    );
    const finished = await finishedBy(
      used.slice(index + 1),
      own.filter((match) => !reproduces(match)),
      reproduces,
    );
    const matches = own.map((match) => finished.get(match)?.match ?? match);
    const miss = matches.find((match) => !reproduces(match));
    if (miss) {
      reasons.set(rewrite, `it does not reproduce the accepted change to ${miss.path}`);
      continue;
    }
    for (const { by, match } of finished.values()) finishers.set(by, [...(finishers.get(by) ?? []), match.path]);
    const paths = [...matches.map(({ path }) => path), ...(finishers.get(rewrite) ?? [])];
    if (paths.length > 0) taken.push({ rewrite, matches, paths });
  }

  const clashing = [...(await rewritingAgain(taken))].filter(({ rewrite }) => !finishers.has(rewrite));
  for (const { rewrite } of clashing) reasons.set(rewrite, 'it would change again what another rewrite has written');
  return taken.filter((each) => !clashing.includes(each));
}

/** Tells whether the accepted file has a match's new text, and less of its old. */
function reproducer(examples: Example[]): (match: RewriteMatch) => boolean {
  const exampleAt = new Map(examples.map(({ name, before, after }) => [name, [before, after].map(squeezed)]));
  return ({ path, old, text }) => {
    const [before = '', after = ''] = exampleAt.get(path) ?? [];
    const timesIn = (whole: string) => whole.split(squeezed(old)).length;
    const isGone = squeezed(text).includes(squeezed(old)) || timesIn(after) < timesIn(before);
    return isGone && after.includes(squeezed(text));
  };
}

/** The misses that one of the later rewrites makes right, each with the text that it then has. */
async function finishedBy(later: Rewrite[], misses: RewriteMatch[], reproduces: (match: RewriteMatch) => boolean) {
  const finished = new Map<RewriteMatch, { by: Rewrite; match: RewriteMatch }>();
  if (later.length === 0 || misses.length === 0 || misses.length > MAX_MISSES) return finished;
  const written = misses.map(({ path, text }, nth) => ({ path: `${nth}/${path}`, text: `${text}\n` }));
  const found = await findRewrites(later, written);
  for (const [nth, miss] of misses.entries()) {
    for (const [index, by] of later.entries()) {
      const own = found[index]?.filter(({ path }) => path === written[nth]?.path);
      const match = { ...miss, text: applied(miss.text, own) };
      if (!finished.has(miss) && reproduces(match)) finished.set(miss, { by, match });
    }
  }
  return finished;
}

/** Those that match what an earlier one has written, and would change it a second time. */
async function rewritingAgain(taken: Taken[]): Promise<Set<Taken>> {
  const written = taken.flatMap(({ matches }, index) =>
    matches.slice(0, 3).map(({ path, text }, nth) => ({ path: `${index}/${nth}/${path}`, text: `${text}\n` })),
  );
  const again = await findRewrites(
    taken.map(({ rewrite }) => rewrite),
    written,
  );
  return new Set(taken.filter((_, index) => again[index]?.some(({ path }) => Number.parseInt(path, 10) < index)));
}

function matchesByPath(taken: Taken[]): Map<string, RewriteMatch[]> {
  return groupBy(
    taken.flatMap(({ matches }) => matches),
    ({ path }) => path,
  );
}

function applied(text: string, matches: RewriteMatch[] = []): string {
  const lastFirst = matches.toSorted((a, b) => b.start - a.start);
  return lastFirst.reduce((whole, match) => whole.slice(0, match.start) + match.text + whole.slice(match.end), text);
}

/** Code without what a formatter would change. */
function squeezed(code: string): string {
  return code.replace(/[\s(),;]+/g, '').replaceAll('"', "'");
}
