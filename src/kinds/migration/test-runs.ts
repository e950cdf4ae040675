import type { Planning } from '../../agents/planning/assign.ts';
import type { Changes, TestCase } from '../../contracts/changes.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { CommandRun } from '../../contracts/migration.ts';
import { getJsonArtifact, putJsonArtifact } from '../../store/artifacts.ts';
import type { Store } from '../../store/store.ts';
import { compareTests } from '../../workspace/commands/inventory.ts';
import type { Job } from '../../workspace/workspace.ts';
import { currentFinalTest, unitsOf } from './assess.ts';
import { findCulprits } from './culprits.ts';
import type { MigrationPlanning } from './plan/migrators.ts';
import { finalTestOf, type MigrationPlaybook, migrationOf } from './playbook.ts';
import type { Layer } from './stack.ts';
import { type MigrationNote, notesOf, type TestComparison } from './types.ts';

/** Runs `setup`, and finds out that the other commands exist, before any token is spent. */
export async function setUp({ manifest, workspace, signal }: Planning): Promise<void> {
  const { setup, test, finalTest, prepare, finish } = migrationOf(manifest);
  requirePass('setup', setup, await workspace.setUp(undefined, signal));
  // A program given by its path may be one that the migration makes, so only those on the PATH are looked for.
  const commands = [test, finalTest, prepare?.run, finish?.run];
  for (const program of new Set(
    commands.flatMap((command) => /^\s*(\w[\w.+-]*)(?:\s|$)/.exec(command ?? '')?.[1] ?? []),
  )) {
    const { status } = await workspace.run({ command: `command -v ${program}`, changes: {}, purpose: 'test' }, signal);
    if (status === 'passed') continue;
    throw new UsageError(
      `The command ${program} was not found. Install it, or have the playbook's \`setup\` do so and call it by its path.`,
    );
  }
}

export async function runBaseline(planning: Planning): Promise<MigrationNote | undefined> {
  const { manifest, workspace, signal } = planning;
  const playbook = migrationOf(manifest);
  if (!playbook.baseline || notesOf(planning, 'baseline').length > 0) return undefined;
  const job: Job = {
    command: playbook.baseline,
    changes: {},
    purpose: 'test',
    reader: readerFor(playbook, 'baseline'),
  };
  const trial = await workspace.run(job, signal);
  requirePass('baseline', playbook.baseline, trial);
  if (trial.unreadable)
    throw new UsageError(
      `The baseline's tests cannot be read: ${trial.unreadable} Check the playbook's \`inventory\`.`,
    );
  return { type: 'baseline', trial };
}

/** Tests the combined result. If it fails, finds the units at fault. */
export async function runFinalTest(planning: MigrationPlanning): Promise<MigrationNote | undefined> {
  const { manifest, stack, store, workspace, signal } = planning;
  const playbook = migrationOf(manifest);
  const command = finalTestOf(playbook);
  const { changes } = stack.result;
  const known = currentFinalTest(planning, stack);
  const isKnown = known && (known.trial.status === 'passed' || known.epoch === planning.epoch);
  // Without `finish` the test would fail for that reason alone, and units would be repaired for nothing.
  const isUnfinished = stack.at('finish').at(-1)?.result?.status === 'failed';
  if (!command || isKnown || isUnfinished || Object.keys(changes).length === 0) return undefined;

  const test = async (tree: Changes) => {
    const moved = new Map(Object.entries(tree).map(([path, content]) => [content?.from, path]));
    const files = unitsOf(planning)
      .flat()
      .map((path) => moved.get(path) ?? path)
      .filter((path) => tree[path] !== null);
    const job: Job = {
      command,
      changes: tree,
      setUpWith: stack.setUpWith,
      files,
      purpose: 'test',
      reader: readerFor(playbook, 'finalTest'),
    };
    return workspace.run(job, signal);
  };
  // A flaky failure would have some innocent unit blamed, so it has to happen twice.
  let trial = await test(changes);
  if (trial.status !== 'passed') trial = await test(changes);

  const pieces = trial.status === 'passed' ? [] : stack.pieces().map((piece) => piece.map(agentOf));
  const passesWith = async (kept: string[][]) =>
    (await test(stack.finishedWithout(pieces.filter((piece) => !kept.includes(piece)).flat()))).status === 'passed';
  return {
    type: 'final test',
    epoch: planning.epoch,
    changes: await putJsonArtifact(store, changes),
    trial,
    comparison: await compare(notesOf(planning, 'baseline').at(-1)?.trial, trial, changes, store),
    culprits: await findCulprits(pieces, passesWith),
  };
}

async function compare(
  before: CommandRun | undefined,
  after: CommandRun,
  changes: Changes,
  store: Store,
): Promise<TestComparison | undefined> {
  if (!before?.tests || !after.tests) return undefined;
  const moved = new Map(Object.entries(changes).map(([path, content]) => [content?.from, path]));
  const read = (ref: string) => getJsonArtifact<TestCase[]>(store, ref);
  return compareTests(await read(before.tests), await read(after.tests), (path) => moved.get(path) ?? path);
}

function readerFor({ inventory }: MigrationPlaybook, command: 'baseline' | 'finalTest'): Job['reader'] {
  return inventory?.[command] ?? (inventory?.format ? { format: inventory.format, file: inventory.file } : 'any');
}

function requirePass(name: string, command: string | undefined, { status, digest }: CommandRun): void {
  if (status === 'passed') return;
  const how = { failed: 'failed', timed_out: 'timed out', not_run: 'could not be run' }[status];
  throw new UsageError(
    `The playbook's ${name}, \`${command}\`, ${how} on the untouched files:\n${digest}\nNothing was spent. Fix that, and launch again.`,
  );
}

function agentOf({ task }: Layer): string {
  return task.agent;
}
