// The final test, and its comparison with the baseline.
import type { Changes, TestCase } from '../../../contracts/changes.ts';
import type { CommandRun } from '../../../contracts/migration.ts';
import type { Tests } from '../../../contracts/report.ts';
import type { Ref } from '../../../contracts/snapshot.ts';
import type { RunRecord } from '../../../record/record.ts';
import { getJsonArtifact, putJsonArtifact } from '../../../store/artifacts.ts';
import { compareTests } from '../../../workspace/commands/inventory/compare.ts';
import { regexOf } from '../../../workspace/rules/matchers.ts';
import type { Job } from '../../../workspace/workspace.ts';
import { playbookOf, unitsOf } from '../plan/plan.ts';
import { finalTestOf, type MigrationPlaybook, timeoutMsOf } from '../playbook.ts';
import { revisionsOf } from '../revisions.ts';
import { type MigrationPlanning, refOf, type Stack } from '../stack.ts';
import { presentPathIn } from '../trees.ts';
import { type MigrationNote, notesOf, type TestComparison } from '../types.ts';
import { hasPassed, runAndJudge, type TestVerdict } from '../verdict.ts';
import { findCulprits } from './culprits.ts';

export type FinalTest = Extract<MigrationNote, { type: 'final test' }>;

/** A test's outcome belongs to a tree, so one from before the last edit says nothing. */
export function currentFinalTest(record: RunRecord, stack: Stack): FinalTest | undefined {
  const changes = refOf(stack.result.changes);
  return notesOf(record, 'final test').findLast((note) => note.changes === changes);
}

export function testsOf({ trial: { status }, knownFailures, comparison }: FinalTest): Tests {
  return { status, knownFailures, comparison };
}

/** Of the commit that the result now stands on. */
export function baselineOf(record: RunRecord, { rebase }: Stack): CommandRun | undefined {
  return notesOf(record, 'baseline').findLast(({ on }) => on === rebase?.upstream)?.trial;
}

/** What a tree is tested against. */
export interface TestBasis {
  untouched: Changes;
  setUpWith?: Ref;
  baseline?: CommandRun;
}

function basisOf(planning: MigrationPlanning): TestBasis {
  const { untouched, setUpWith } = planning.stack;
  return { untouched, setUpWith, baseline: baselineOf(planning, planning.stack) };
}

/** Tests the combined result. If it fails, finds the units at fault. */
export async function runFinalTest(planning: MigrationPlanning): Promise<MigrationNote | undefined> {
  const { stack, store, actions, epoch } = planning;
  const command = finalTestOf(playbookOf(planning));
  const { changes } = stack.result;
  const known = currentFinalTest(planning, stack);
  const isKnown = known && (hasPassed(known) || known.epoch === epoch);
  // Without `finish` the test would fail for that reason alone, and units would be repaired for nothing.
  const isUnfinished = stack.at('finish').at(-1)?.result?.status === 'failed';
  if (!command || isKnown || isUnfinished || stack.changedPaths.size === 0) return undefined;

  const verdict = await testTwice(planning, command, changes);
  // What a person has chosen to keep is not narrowed further.
  const { decision, epoch: revisedIn } = revisionsOf(actions).at(-1) ?? {};
  const isChosen = revisedIn === epoch && !decision?.note && !decision?.rebase;
  const pieces =
    hasPassed(verdict) || isChosen ? [] : stack.pieces().map((piece) => piece.map(({ task }) => task.agent));
  const passesWith = async (kept: string[][]) =>
    hasPassed(
      await testTree(planning, command, stack.finishedWithout(pieces.filter((piece) => !kept.includes(piece)).flat())),
    );
  return {
    type: 'final test',
    epoch,
    changes: await putJsonArtifact(store, changes),
    ...verdict,
    comparison: await compareWithBaseline(planning, verdict.trial, changes),
    culprits: await findCulprits(pieces, passesWith),
  };
}

/** A flaky failure would have something innocent blamed, so it has to happen twice. */
export async function testTwice(...args: Parameters<typeof testTree>): Promise<TestVerdict> {
  const verdict = await testTree(...args);
  return hasPassed(verdict) ? verdict : testTree(...args);
}

/** `{files}` stands for the planned files, or those of `sources`. */
function testTree(
  planning: MigrationPlanning,
  command: string,
  changes: Changes,
  sources = unitsOf(planning).flat(),
  { untouched, setUpWith, baseline } = basisOf(planning),
) {
  const playbook = playbookOf(planning);
  const job: Job = {
    command,
    changes,
    setUpWith,
    files: sources.map(presentPathIn(changes)).filter((path) => changes[path] !== null),
    purpose: 'test',
    reader: readerFor(playbook, 'finalTest'),
    timeoutMs: timeoutMsOf(playbook, 'finalTest'),
  };
  const before = {
    baseline: baseline?.status === 'failed' ? baseline : undefined,
    untouched,
    isWholeProject: !command.includes('{files}'),
  };
  return runAndJudge(planning, job, before, planning.signal);
}

export async function compareWithBaseline(
  planning: MigrationPlanning,
  after: CommandRun,
  changes: Changes,
  { baseline: before } = basisOf(planning),
): Promise<TestComparison | undefined> {
  if (!before?.tests || !after.tests) return undefined;
  const read = (ref: string) => getJsonArtifact<TestCase[]>(planning.store, ref);
  const renames = (playbookOf(planning).inventory?.rename ?? []).map(
    ({ from, to }) => [regexOf({ regex: from }), to] as const,
  );
  return compareTests(await read(before.tests), await read(after.tests), presentPathIn(changes), (name) =>
    renames.reduce((current, [from, to]) => current.replace(from, to), name),
  );
}

export function readerFor({ inventory }: MigrationPlaybook, command: 'baseline' | 'finalTest'): Job['reader'] {
  return inventory?.[command] ?? (inventory?.format ? { format: inventory.format, file: inventory.file } : 'any');
}
