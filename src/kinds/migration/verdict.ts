// A failed test is held against a tree only for what did not fail before.
import type { RunContext } from '../../agents/run-context.ts';
import type { Changes, TestCase } from '../../contracts/changes.ts';
import type { CommandRun } from '../../contracts/migration.ts';
import { getArtifact, getJsonArtifact } from '../../store/artifacts.ts';
import type { Store } from '../../store/store.ts';
import { describeFailures } from '../../workspace/commands/output/digest.ts';
import type { Failure } from '../../workspace/commands/output/failures.ts';
import { failuresIn, type Known, withoutKnown } from '../../workspace/commands/output/known-failures.ts';
import { pathsNamedIn } from '../../workspace/commands/output/named-paths.ts';
import { deltaOf } from '../../workspace/editing/delta.ts';
import type { Job } from '../../workspace/workspace.ts';
import { presentPathIn } from './trees.ts';
import type { Blame } from './types.ts';

const MAX_BLAMED = 200;
/** While there is one, tsc checks no types. */
const SYNTAX_ERROR = /\berror TS1(?:00[2-5]|01[01]|1(?:09|10|2[6-8]|3[1-8]|6[01])|43[45]):/;

/** Its `trial` has a digest of just the failures that count. */
export interface TestVerdict {
  trial: CommandRun;
  /** Present if it failed, but only as it did before. */
  knownFailures?: string[];
  /** Set if those are all a compiler's or linter's, and no test was listed. */
  showsNoTests?: true;
  /** Present if it failed anew. */
  blamed?: Blame;
}

/** What a tree is compared with. */
interface Before {
  baseline?: Pick<CommandRun, 'log' | 'tests'>;
  untouched: Changes;
  /** Whether the command tests the same things on any tree. */
  isWholeProject: boolean;
  /** For a unit: the tree that it started from, whose failures are others' unless they name its files. */
  unit?: { base: Changes; files: string[] };
}

export function hasPassed({ trial, knownFailures }: TestVerdict): boolean {
  return trial.status === 'passed' || knownFailures !== undefined;
}

export async function runAndJudge(
  context: RunContext,
  job: Job,
  before: Before,
  signal: AbortSignal,
): Promise<TestVerdict> {
  const { workspace, store } = context;
  const trial = await workspace.run(job, signal);
  if (trial.status !== 'failed') return { trial };
  const failures = await failuresOf(store, trial);
  const added = failures ? await addedFailures(context, job, failures, before, signal) : [];
  if (failures && added.length === 0) {
    const showsNoTests = !trial.tests && failures.every(({ kind }) => kind === 'diagnostic');
    return { trial, knownFailures: failures.map(({ title }) => title), ...(showsNoTests && { showsNoTests }) };
  }

  const paths = (await workspace.draft(job.changes)).files.map(({ path }) => path);
  const namedBy = (texts: string[]) => pathsNamedIn(texts.join('\n'), paths).slice(0, MAX_BLAMED);
  const blamed = {
    named: namedBy(failures ? added.map(({ text }) => text) : [trial.digest]),
    faulty: namedBy(added.flatMap(({ kind, title }) => (kind === 'diagnostic' ? title : []))),
  };
  const isNarrower = added.length < (failures?.length ?? 0);
  const digest = isNarrower ? `Apart from what failed before:\n${describeFailures(added)}` : trial.digest;
  return { trial: { ...trial, digest }, blamed };
}

/** Undefined unless the command ran to its end, and all of its failures can be told apart. */
export async function failuresOf(store: Store, { log, wasStopped }: Pick<CommandRun, 'log' | 'wasStopped'>) {
  const output = (await getArtifact(store, log)).toString();
  return wasStopped || SYNTAX_ERROR.test(output) ? undefined : failuresIn(output);
}

async function addedFailures(
  { workspace, store }: RunContext,
  job: Job,
  failures: Failure[],
  { baseline, untouched, isWholeProject, unit }: Before,
  signal: AbortSignal,
): Promise<Failure[]> {
  const less = (some: Failure[], known: Known) => withoutKnown(some, known, presentPathIn(job.changes));
  const names = (paths: string[]) => (failure: Failure) => pathsNamedIn(failure.text, paths).length > 0;
  async function failuresOn(changes: Changes): Promise<Failure[]> {
    const trial = await workspace.run({ ...job, changes, keepsFailure: true }, signal);
    return (trial.status === 'failed' && (await failuresOf(store, trial))) || [];
  }

  // That a file did not load before says nothing of its tests, once it has been migrated.
  const namesChanged = names(Object.keys(deltaOf(untouched, job.changes)));
  const unloaded = failures.filter((failure) => failure.kind === 'load' && namesChanged(failure));
  let added = less(
    failures.filter((failure) => !unloaded.includes(failure)),
    await knownIn(store, baseline),
  );
  if (isWholeProject && added.some(({ kind }) => kind === 'diagnostic')) {
    // The baseline may be another command, which knows nothing of a compiler's old complaints.
    const diagnostics = failures.filter(({ kind }) => kind === 'diagnostic');
    const anew = new Set(less(diagnostics, { failures: await failuresOn(untouched) }));
    added = added.filter((failure) => failure.kind !== 'diagnostic' || anew.has(failure));
  }
  added = [...unloaded, ...added];
  if (!isWholeProject || !unit || added.length === 0) return added;
  const beyondBase = new Set(less(failures, { failures: await failuresOn(unit.base) }));
  return added.filter((failure) => beyondBase.has(failure) || names(unit.files)(failure));
}

async function knownIn(store: Store, baseline: Before['baseline']): Promise<Known> {
  if (!baseline) return { failures: [] };
  const tests = baseline.tests === undefined ? undefined : await getJsonArtifact<TestCase[]>(store, baseline.tests);
  return { failures: (await failuresOf(store, baseline)) ?? [], tests };
}
