import pLimit from 'p-limit';
import type { Assignment } from '../contracts/agent.ts';
import type { Baseline } from '../contracts/comparison.ts';
import type { ResultStep } from '../contracts/journal.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Action } from '../contracts/protocol/actions.ts';
import type { BatchRecord } from '../contracts/protocol/fan-out.ts';
import type { Fold, Position } from '../contracts/protocol/run-state.ts';
import type { SnapshotFile } from '../contracts/snapshot.ts';
import { billOf } from '../models/bill.ts';
import { planScope, type Scope } from '../plan/scope.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { Journal, lastStep } from '../store/journal.ts';
import { runKey } from '../store/runs.ts';
import { DamagedError, type Store, unlessDamaged } from '../store/store.ts';
import { readListing } from '../workspace/snapshot/open.ts';
import type { Entry, Ledger } from './ledger.ts';
import { sharePaths, shareSpans } from './sharing.ts';

/** All that the store holds about a run, short of its transcripts. */
export interface RunRecord {
  manifest: Manifest;
  store: Store;
  scope: Scope;
  ledger: Ledger;
  notes: Note[];
  actions: Action[];
  epoch: number;
  /** What could not be read, a sentence each. Only a report is made from a record that has any. */
  damage: string[];
}

/** What a run has learnt outside its agents. Each kind has its own types. */
export interface Note {
  type: string;
}

export function notesOfType<N extends Note>({ notes }: RunRecord, type: N['type']): N[] {
  return notes.filter((note): note is N => note.type === type);
}

const PARALLEL_READS = 32;

/** Reads a run's record, as often as it is asked to. What cannot change is read once. */
export class RecordReader {
  private readonly results = new Map<string, ResultStep>();
  private readonly artifacts = new Map<string, Promise<unknown>>();
  private knownScope: Scope | undefined;

  constructor(
    readonly store: Store,
    readonly manifest: Manifest,
    /** The snapshot's, where the caller has them in memory already. */
    private readonly files?: readonly SnapshotFile[],
  ) {}

  /** Throws if any of it is damaged, since a plan must not rest on a part. */
  async read(position: Position): Promise<RunRecord> {
    const record = await this.readWhatIsSound(position);
    if (record.damage[0]) throw new DamagedError(record.damage[0]);
    return record;
  }

  async readWhatIsSound(position: Position): Promise<RunRecord> {
    const { manifest, store } = this;
    const { actions, epoch } = position;
    const damage: string[] = [];
    const [scope = { files: [], excluded: [] }, ledger, ...notes] = await Promise.all([
      unlessDamaged(this.scope(), damage),
      this.ledger(await this.batchesOf(position, damage), damage),
      ...position.notes.map((ref) => unlessDamaged(getJsonArtifact<Note>(store, ref), damage)),
    ]);
    return { manifest, store, scope, ledger, notes: notes.flatMap((note) => note ?? []), actions, epoch, damage };
  }

  async batchesOf(
    { batches, folded }: Pick<Position, 'batches' | 'folded'>,
    damage?: string[],
  ): Promise<BatchRecord[]> {
    const folds = (await unlessDamaged(this.folds(folded), damage)) ?? [];
    return [...folds.flatMap((fold) => fold.batches), ...batches];
  }

  /** Oldest first. */
  async folds(latest: string | undefined): Promise<Fold[]> {
    const folds: Fold[] = [];
    for (let ref = latest; ref; ref = folds.at(-1)?.earlier) folds.push(await this.artifact<Fold>(ref));
    return folds.reverse();
  }

  async scope(): Promise<Scope> {
    this.knownScope ??= planScope(
      this.files ?? (await readListing(this.store, this.manifest.snapshot)),
      this.manifest.request,
    );
    return this.knownScope;
  }

  async baseline(): Promise<Baseline | undefined> {
    const { baseline } = this.manifest;
    return baseline === undefined ? undefined : getJsonArtifact<Baseline>(this.store, baseline);
  }

  tasks(ref: string): Promise<Assignment[]> {
    return this.artifact<Assignment[]>(ref, (tasks) => sharePaths(tasks, this.files));
  }

  private artifact<T>(ref: string, prepare = (value: T) => value): Promise<T> {
    const value = this.artifacts.get(ref) ?? getJsonArtifact<T>(this.store, ref).then(prepare);
    this.artifacts.set(ref, value);
    value.catch(() => this.artifacts.delete(ref));
    return value as Promise<T>;
  }

  private async ledger(batches: readonly BatchRecord[], damage: string[]): Promise<Ledger> {
    // An agent that an earlier epoch left unfinished is planned again. It keeps its first place.
    const planned = new Map<string, Pick<Entry, 'task' | 'batch'>>();
    for (const batch of batches)
      for (const task of (await unlessDamaged(this.tasks(batch.tasks), damage)) ?? [])
        planned.set(task.agent, { task, batch });
    const begun = new Set(await this.store.list(runKey(this.manifest.run, 'journals')));
    const limit = pLimit(PARALLEL_READS);
    return Promise.all(
      [...planned].map(async ([agent, entry]) => {
        const known =
          this.results.get(agent) ?? (begun.has(agent) ? await limit(() => this.latest(entry.task)) : undefined);
        return { ...entry, result: known?.result, bill: known?.bill };
      }),
    );
  }

  private async latest(task: Assignment): Promise<Pick<Entry, 'result' | 'bill'>> {
    const { agent } = task;
    const last = await lastStep(this.store, this.manifest.run, agent);
    if (last?.type === 'result') {
      shareSpans(last.result, task);
      this.results.set(agent, last);
      return last;
    }
    const { steps } = await Journal.open(this.store, this.manifest.run, agent);
    return { result: undefined, bill: billOf(steps) };
  }
}
