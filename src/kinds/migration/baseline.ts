// What is run on the untouched files, before any token is spent.
import type { Planning } from '../../agents/planning/assign.ts';
import type { Changes, TestCase } from '../../contracts/changes.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { CommandRun } from '../../contracts/migration.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import { formatDuration } from '../../reports/text.ts';
import { getArtifact, getJsonArtifact } from '../../store/artifacts.ts';
import { lacksDependencies } from '../../workspace/commands/output/missing-dependencies.ts';
import type { Job } from '../../workspace/workspace.ts';
import { unitsOf } from './plan/plan.ts';
import { finalTestOf, migrationOf, testsWholeProject, timeoutMsOf } from './playbook.ts';
import { baselineOf, readerFor } from './result/tests.ts';
import type { MigrationPlanning } from './stack.ts';
import { suggestions, toolchainsOf } from './toolchains.ts';
import { type MigrationNote, notesOf } from './types.ts';
import { failuresOf } from './verdict.ts';

/** Runs `setup`, and finds out that the other commands exist. */
export async function setUp(planning: Planning): Promise<void> {
  const { manifest, workspace, signal } = planning;
  const { setup, test, finalTest, prepare, finish } = migrationOf(manifest);
  const trial = await workspace.setUp(undefined, signal);
  if (trial.status !== 'passed') throw refusal(planning, 'setup', setup, trial);
  // A program given by its path may be one that the migration makes, so only those on the PATH are looked for.
  const commands = [test, finalTest, prepare?.run, finish?.run];
  const programs = commands.flatMap((command) => /^\s*(\w[\w.+-]*)(?:\s|$)/.exec(command ?? '')?.[1] ?? []);
  for (const program of new Set(programs)) {
    const { status } = await workspace.run({ command: `command -v ${program}`, changes: {}, purpose: 'test' }, signal);
    if (status === 'passed') continue;
    throw new UsageError(
      `The command ${program} was not found. Install it, or have \`setup\` do so and call it by its path.` +
        (setup ? '' : await suggestedFor(planning)),
    );
  }
}

export async function noteSetup(planning: Planning): Promise<MigrationNote | undefined> {
  const { manifest, workspace, signal } = planning;
  if (!migrationOf(manifest).setup || notesOf(planning, 'setup').length > 0) return undefined;
  return { type: 'setup', trial: await workspace.setUp(undefined, signal) };
}

/** Where the playbook has none, the final test stands in. That may well fail before the migration, so it is never refused. */
export async function runBaseline(planning: MigrationPlanning): Promise<MigrationNote | undefined> {
  const { manifest, stack, workspace, signal } = planning;
  const playbook = migrationOf(manifest);
  const { baseline, setup } = playbook;
  const isFirst = !stack.rebase && stack.entries.length === 0;
  if (baselineOf(planning, stack) || (!isFirst && !stack.rebase)) return undefined;
  const command = baseline ?? finalTestOf(playbook);
  const job = baselineJob(planning, stack.untouched, stack.rebase?.upstream);
  const trial = command === undefined ? undefined : await workspace.run({ ...job, command }, signal);
  if (isFirst && !setup) await requireDependencies(planning, job, command, trial);
  if (!trial) return undefined;
  const isUsable = await canCompareWith(planning, trial);
  if (isFirst && baseline) {
    if (!isUsable) throw refusal(planning, 'baseline', baseline, trial);
    if (trial.unreadable)
      throw new UsageError(
        `The baseline's tests cannot be read: ${trial.unreadable} Check the playbook's \`inventory\`.`,
      );
  }
  if (!baseline && !isUsable && isFirst) return { type: 'failed before', trial };
  return baseline || (isUsable && !trial.unreadable)
    ? { type: 'baseline', trial, on: stack.rebase?.upstream }
    : undefined;
}

/** The baseline of a later commit. Undefined if there is none that can be compared with. */
export async function baselineOn(
  planning: Planning,
  changes: Changes,
  setUpWith: Ref,
): Promise<CommandRun | undefined> {
  const playbook = migrationOf(planning.manifest);
  const command = playbook.baseline ?? finalTestOf(playbook);
  if (command === undefined) return undefined;
  const job = baselineJob(planning, changes, setUpWith);
  const files = job.files?.filter((path) => changes[path] !== null);
  const trial = await planning.workspace.run({ ...job, files, command }, planning.signal);
  return !trial.unreadable && (await canCompareWith(planning, trial)) ? trial : undefined;
}

function baselineJob(planning: Planning, changes: Changes, setUpWith: Ref | undefined): Omit<Job, 'command'> {
  const playbook = migrationOf(planning.manifest);
  return {
    changes,
    setUpWith,
    files: unitsOf(planning).flat(),
    purpose: 'test',
    reader: readerFor(playbook, playbook.baseline ? 'baseline' : 'finalTest'),
    timeoutMs: timeoutMsOf(playbook, 'baseline'),
  };
}

async function canCompareWith(planning: Planning, trial: CommandRun): Promise<boolean> {
  return trial.status === 'passed' || (trial.status === 'failed' && (await namesItsFailures(planning, trial)));
}

/** A baseline that fails is still of use if some of its tests ran, or a compiler lists its complaints. */
async function namesItsFailures({ store }: Planning, trial: CommandRun): Promise<boolean> {
  const tests = trial.tests === undefined ? [] : await getJsonArtifact<TestCase[]>(store, trial.tests);
  if (tests.some(({ status }) => status === 'failed') && !trial.wasStopped) return true;
  const failures = await failuresOf(store, trial);
  return failures !== undefined && (tests.length > 0 || failures.some(({ kind }) => kind !== 'load'));
}

/** Tests see only committed files, so a project that declares dependencies is tried before a model is handed the error. */
async function requireDependencies(
  planning: Planning,
  job: Omit<Job, 'command'>,
  command: string | undefined,
  baseline: CommandRun | undefined,
): Promise<void> {
  const { manifest, store, workspace, signal } = planning;
  const suggested = await suggestedFor(planning);
  if (!suggested) return;
  const playbook = migrationOf(manifest);
  const [files] = unitsOf(planning);
  const probe = { ...job, command: playbook.test, files, reader: undefined, timeoutMs: timeoutMsOf(playbook, 'test') };
  const isSame = command === playbook.test && testsWholeProject(playbook);
  for (const trial of [baseline, isSame ? undefined : await workspace.run(probe, signal)]) {
    if (!trial || trial.status === 'passed') continue;
    if (!lacksDependencies((await getArtifact(store, trial.log)).toString())) continue;
    throw new UsageError(
      `The test cannot run on a fresh copy of the files, which has nothing installed:\n${trial.digest}\n` +
        `Nothing was spent. Launch again with --setup.${suggested}`,
    );
  }
}

async function suggestedFor({ workspace: { snapshot } }: Planning): Promise<string> {
  const names = snapshot.files.flatMap(({ path, blob }) => (blob && !path.includes('/') ? path : []));
  const read = async (name: string) => (await snapshot.bytes(name)).toString();
  return suggestions(await toolchainsOf({ names, read }), ['setup']);
}

function refusal(
  planning: Planning,
  name: 'setup' | 'baseline',
  command: string | undefined,
  trial: CommandRun,
): UsageError {
  const said = `The playbook's ${name}, \`${command}\`,`;
  if (trial.status === 'timed_out') {
    const limit = formatDuration(timeoutMsOf(migrationOf(planning.manifest), name));
    return new UsageError(
      `${said} timed out after ${limit} on the untouched files:\n${trial.digest}\nNothing was spent. If it needs longer, set \`timeouts: { ${name}: 1h }\` in a playbook.`,
    );
  }
  const wasKept = notesOf(planning, 'setup').at(-1)?.trial.reused;
  const hint = wasKept ? ' Setup was kept from an earlier run, and --fresh runs it again.' : '';
  const how = trial.status === 'not_run' ? 'could not be run' : 'failed';
  return new UsageError(
    `${said} ${how} on the untouched files:\n${trial.digest}\nNothing was spent. Fix that, and launch again.${hint}`,
  );
}
