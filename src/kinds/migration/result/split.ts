// Cuts the result into branches that pass alone.

import type { Changes } from '../../../contracts/changes.ts';
import { groupBy, someOf } from '../../../contracts/collections.ts';
import { getArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf, filterDelta } from '../../../workspace/editing/delta.ts';
import { ownersMatcher } from '../../../workspace/owners.ts';
import { playbookOf, unitsOf } from '../plan/plan.ts';
import { finalTestOf } from '../playbook.ts';
import { type MigrationPlanning, refOf, type Stack } from '../stack.ts';
import { type MigrationNote, notesOf, type Part } from '../types.ts';
import { hasPassed } from '../verdict.ts';
import { compareWithBaseline, currentFinalTest, testTwice } from './tests.ts';

const MAX_PARTS = 50;
/** Beyond one for each part. */
const MAX_TESTS = 60;

export async function splitResult(planning: MigrationPlanning): Promise<MigrationNote | undefined> {
  const { manifest, stack } = planning;
  const changes = refOf(stack.result.changes);
  if (!manifest.request.split || notesOf(planning, 'split').some((note) => note.changes === changes)) return undefined;
  const final = currentFinalTest(planning, stack);
  const paths = Object.keys(deltaOf(stack.prepared.changes, stack.combined.changes));
  const planned = keptTogether(planning, await partsOf(planning, paths));
  const unsplit = (why: string): MigrationNote => ({
    type: 'split',
    changes,
    parts: [{ names: [], paths: [...stack.changedPaths], remark: `Not split: ${why}.` }],
  });
  if (planned.length < 2) return unsplit('the files that must change together span all of it');
  // If the whole fails, a part's failure tells nothing.
  if (final && !hasPassed(final)) return unsplit('the final test fails');
  const parts = await passingParts(planning, planned);
  if (parts.length < 2) return unsplit('no part passes the test without the others');
  const finishes = Object.keys(deltaOf(stack.combined.changes, stack.result.changes)).some(
    (path) => !paths.includes(path),
  );
  const last = {
    names: ['finish'],
    paths: [...stack.changedPaths],
    remark: 'Merge it last: it holds all the others, and `finish`.',
  };
  return { type: 'split', changes, parts: finishes ? [...parts, last] : parts };
}

/** Every branch has `prepare`, as one and the same commit. */
export function treeOfPart({ prepared, result }: Stack, paths: string[]): Changes {
  const own = new Set(paths);
  return applyDelta(
    prepared.changes,
    filterDelta(deltaOf(prepared.changes, result.changes), (path) => own.has(path)),
  );
}

async function partsOf({ manifest, store }: MigrationPlanning, paths: string[]): Promise<Part[]> {
  const ownersOf = manifest.codeowners && ownersMatcher((await getArtifact(store, manifest.codeowners)).toString());
  const { prefix } = manifest.snapshot.origin;
  const nameOwners = (owners: string[]) => owners.sort().join(' ') || 'unowned';
  const keyOf = ownersOf ? (path: string) => nameOwners(ownersOf(prefix + path)) : folderNamer(paths);
  const parts = [...groupBy(paths, keyOf)].map(([name, own]) => ({ names: [name], paths: own }));
  const surplus = parts.toSorted((a, b) => b.paths.length - a.paths.length).slice(MAX_PARTS - 1);
  return surplus.length > 1 ? joined(parts, surplus, `A change is split into at most ${MAX_PARTS} branches.`) : parts;
}

/** The first folders in which the paths differ; in a monorepo, its packages. */
function folderNamer(paths: string[]): (path: string) => string {
  const foldersOf = (path: string) => path.split('/').slice(0, -1);
  const nested = paths.map(foldersOf).filter((folders) => folders.length > 0);
  const [first = []] = nested;
  const differs = first.findIndex((name, at) => nested.some((other) => other[at] !== name));
  const shared = differs < 0 ? first.length : differs;
  return (path) => {
    const folders = foldersOf(path);
    const isMonorepo = /^(?:packages|apps|services|libs|crates|modules)$/.test(folders[shared] ?? '');
    return folders.slice(0, shared + 1 + Number(isMonorepo)).join('/') || 'top';
  };
}

/** A rename's two paths, and a group or a joined unit, are never torn apart. */
function keptTogether(planning: MigrationPlanning, given: Part[]): Part[] {
  const { layers, changes } = planning.stack.combined;
  const moves = Object.entries(changes).flatMap(([path, content]) => (content?.from ? [[path, content.from]] : []));
  const edited = layers.flatMap(({ task, edits }) =>
    (task.stage === 'unit' || task.stage === 'fix') && !task.onlyTests ? [Object.keys(edits)] : [],
  );
  return [...moves, ...unitsOf(planning), ...edited]
    .filter((paths) => paths.length > 1)
    .reduce((parts, paths) => {
      const holders = parts.filter((part) => paths.some((path) => part.paths.includes(path)));
      return holders.length > 1 ? joined(parts, holders, `They change as one: ${someOf(paths, 4)}.`) : parts;
    }, given);
}

/** A part that fails alone is joined with the fewest others that it passes with. */
async function passingParts(planning: MigrationPlanning, given: Part[]): Promise<Part[]> {
  const { stack } = planning;
  const playbook = playbookOf(planning);
  const whole = currentFinalTest(planning, stack)?.comparison;
  let testsLeft = given.length + MAX_TESTS;
  async function passes(some: Part[]): Promise<boolean> {
    if (testsLeft-- <= 0) return false;
    const paths = new Set(some.flatMap((part) => part.paths));
    const tree = treeOfPart(stack, [...paths]);
    const sources = unitsOf(planning)
      .flat()
      .filter((path) => paths.has(path));
    const verdict = await testTwice(planning, finalTestOf(playbook) ?? playbook.test, tree, sources);
    const isSameTests = whole && !finalTestOf(playbook)?.includes('{files}');
    const comparison = isSameTests ? await compareWithBaseline(planning, verdict.trial, tree) : undefined;
    return hasPassed(verdict) && (comparison?.lost.length ?? 0) <= (whole?.lost.length ?? 0);
  }

  const failing = new Set<Part>();
  for (const part of given) if (!(await passes([part]))) failing.add(part);
  let parts = given;
  for (const part of failing) {
    let needed = parts.filter((other) => other !== part);
    for (const other of needed) {
      const without = needed.filter((each) => each !== other);
      if (without.length > 0 && (await passes([part, ...without]))) needed = without;
    }
    for (const other of needed) failing.delete(other);
    parts = joined(
      parts,
      [part, ...needed],
      `${part.names.join(', ')} fails the test without the rest of this branch.`,
    );
  }
  return parts;
}

function joined(parts: Part[], some: Part[], remark: string): Part[] {
  const one = { names: some.flatMap(({ names }) => names), paths: some.flatMap(({ paths }) => paths), remark };
  return parts.flatMap((part) => (part === some[0] ? one : some.includes(part) ? [] : part));
}
