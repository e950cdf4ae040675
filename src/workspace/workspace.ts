import type { Changes, CommandResult } from '../contracts/changes.ts';
import { confinesSetup, type Manifest } from '../contracts/manifest.ts';
import type { CommandRun } from '../contracts/migration.ts';
import type { TestReader } from '../contracts/playbook.ts';
import type { Progress } from '../contracts/protocol/messages.ts';
import type { Ref } from '../contracts/snapshot.ts';
import { getJsonArtifact, putArtifact, putJsonArtifact, shortHash } from '../store/artifacts.ts';
import { runKey } from '../store/runs.ts';
import { checksummed, getJson, unlessDamaged } from '../store/store.ts';
import { readInventory } from './commands/inventory/read.ts';
import type { CommandLimits } from './commands/limits.ts';
import { digestOf } from './commands/output/digest.ts';
import { ranNoTests } from './commands/output/no-tests.ts';
import { withFiles } from './commands/quoting.ts';
import { CommandRunner, type RunResult, removeWorktrees } from './commands/runner.ts';
import { showSetup } from './commands/setup/progress.ts';
import { Draft } from './editing/draft.ts';
import type { Storage } from './snapshot/cache.ts';
import type { Snapshot } from './source.ts';

export interface CommandSettings {
  setup?: string;
  env: Record<string, string>;
  /** For `setup`, and for a job that names no limit. */
  timeoutMs: number;
  limits?: CommandLimits;
}

export interface Job {
  command: string;
  changes: Changes;
  /** The stored `Changes` that `setup` ran on. Absent for the snapshot itself. */
  setUpWith?: Ref;
  files?: string[];
  /** A test fails if it runs none. A stage's own changes to the tree are kept. */
  purpose: 'test' | 'stage';
  /** How to read the names of the tests. `any` takes whichever format the output is in. */
  reader?: TestReader | 'any';
  timeoutMs?: number;
  /** For a run that is only compared with, and so is worth keeping even if it fails. */
  keepsFailure?: true;
  /** Whether to tell which of the tree's files it wrote to. */
  notesTouched?: true;
}

const ALL_READERS: TestReader[] = [
  { format: 'jest-json' },
  { format: 'junit' },
  { format: 'tap' },
  { format: 'lines' },
];

/** Edits a run's snapshot and runs its playbook's commands on the result. */
export class Workspace {
  private openRunner: CommandRunner | undefined;

  constructor(
    private readonly storage: Storage,
    private readonly manifest: Manifest,
    readonly snapshot: Snapshot,
    private readonly settings?: CommandSettings,
  ) {}

  draft(changes: Changes): Promise<Draft> {
    return Draft.of(this.storage.store, this.snapshot, changes);
  }

  async setUp(changes: Ref | undefined, signal: AbortSignal): Promise<CommandRun> {
    const { reused, ...result } = await this.runner.setUp(await this.load(changes), signal);
    const time = this.settings?.setup !== undefined && { durationMs: result.durationMs };
    return { ...(await this.storeResult(result)), ...time, ...(reused && { reused }) };
  }

  /** A pass belongs to the tree, and is remembered. A failure may be the machine's, and is not. */
  async run(job: Job, signal: AbortSignal): Promise<CommandRun> {
    const { store } = this.storage;
    const key = runKey(this.manifest.run, `passes/${shortHash({ ...job, keepsFailure: undefined }, 32)}.json`);
    const known = await unlessDamaged(getJson<CommandRun>(store, key));
    if (known && (known.status === 'passed' || job.keepsFailure)) return known;

    const { command, changes, files, purpose, reader } = job;
    const collect = reader === 'any' ? undefined : reader?.file;
    const options = {
      changes,
      setUpWith: await this.load(job.setUpWith),
      files,
      collect,
      timeoutMs: job.timeoutMs,
      capture: purpose === 'stage',
      notesTouched: job.notesTouched,
      signal,
    };
    const result = await this.runner.run(command, options);
    const { tests, unreadable } = reader ? inventoryOf(result, reader) : {};
    const isEmpty =
      purpose === 'test' &&
      result.status === 'passed' &&
      (ranNoTests({ ...result, command: withFiles(command, files ?? []) }) || tests?.length === 0);
    const outcome: CommandRun = {
      ...(await this.storeResult(result)),
      ...(isEmpty && {
        status: 'failed',
        digest: 'The command succeeded, but it ran no tests.',
        fingerprint: 'no tests',
      }),
      tests: tests && (await putJsonArtifact(store, tests)),
      unreadable,
      touched: result.touched,
    };
    if (outcome.status === 'passed' || (job.keepsFailure && outcome.status === 'failed'))
      await store.put(key, checksummed(outcome));
    return outcome;
  }

  /** Deletes this machine's worktrees. They are made again if they are needed. */
  async clear(): Promise<void> {
    await this.openRunner?.dispose();
    this.openRunner = undefined;
    await removeWorktrees(this.storage.home, this.manifest.nonce);
  }

  /** Ends a setup that is still running for an attempt that was lost. */
  stopSetup(): void {
    this.openRunner?.stopSetup();
  }

  /** Ends what still runs, and leaves the worktrees to whoever goes on with the run. */
  async close(): Promise<void> {
    await this.openRunner?.close();
    await this.snapshot.close();
  }

  private get runner(): CommandRunner {
    if (!this.settings) throw new Error('This kind of run has no commands.');
    const { nonce: id, run, request, checkout, snapshot } = this.manifest;
    const place = { sandbox: checkout?.sandbox ?? true, checkout: snapshot.origin.repository ?? undefined };
    const onSetup = (setup: Progress['setup']) => showSetup(this.storage.store, run, setup);
    const settings = {
      id,
      ...this.settings,
      ...place,
      fresh: request.fresh,
      confinesSetup: confinesSetup(this.manifest),
      onSetup,
    };
    this.openRunner ??= new CommandRunner(this.storage, this.snapshot, settings);
    return this.openRunner;
  }

  private async storeResult(result: CommandResult): Promise<CommandRun> {
    const { store } = this.storage;
    const { overLimit } = result;
    const { text, fingerprint } = overLimit ? { text: overLimit, fingerprint: overLimit } : digestOf(result);
    const changes = result.changes && (await putJsonArtifact(store, result.changes));
    const log = await putArtifact(store, result.output);
    return {
      status: result.status,
      digest: text,
      fingerprint,
      log,
      changes,
      ...(result.exitCode === null && { wasStopped: true }),
    };
  }

  private async load(changes: Ref | undefined): Promise<Changes> {
    return changes ? getJsonArtifact<Changes>(this.storage.store, changes) : {};
  }
}

function inventoryOf(result: RunResult, reader: TestReader | 'any') {
  if (result.uncollected) return { unreadable: result.uncollected };
  if (reader !== 'any') {
    const read = readInventory(result, reader);
    return 'tests' in read ? { tests: read.tests } : { unreadable: read.problem };
  }
  const lists = ALL_READERS.map((guess) => readInventory(result, guess)).flatMap((read) =>
    'tests' in read ? [read.tests] : [],
  );
  return { tests: lists.find((tests) => tests.length > 0) };
}
