import pLimit from 'p-limit';
import type { Assignment } from '../contracts/agent.ts';
import type { Baseline } from '../contracts/comparison.ts';
import type { ResultStep } from '../contracts/journal.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Action, BatchRecord, Position } from '../contracts/protocol.ts';
import type { SnapshotFile } from '../contracts/snapshot.ts';
import { billOf } from '../models/bill.ts';
import { planScope, type Scope } from '../plan/scope.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { Journal, lastStep } from '../store/journal.ts';
import { runKey } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { readListing } from '../workspace/snapshot/open.ts';
import type { Entry, Ledger } from './ledger.ts';

/** All that the store holds about a run, short of its transcripts. */
export interface RunRecord {
  manifest: Manifest;
  store: Store;
  scope: Scope;
  ledger: Ledger;
  notes: Note[];
  actions: Action[];
  epoch: number;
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
  private readonly batches = new Map<string, Promise<Assignment[]>>();
  private knownScope: Scope | undefined;

  constructor(
    readonly store: Store,
    private readonly manifest: Manifest,
    /** The snapshot's, where the caller has them in memory already. */
    private readonly files?: readonly SnapshotFile[],
  ) {}

  async read({ batches, notes: refs, actions, epoch }: Position): Promise<RunRecord> {
    const [scope, ledger] = await Promise.all([this.scope(), this.ledger(batches)]);
    const notes = await Promise.all(refs.map((ref) => getJsonArtifact<Note>(this.store, ref)));
    return { manifest: this.manifest, store: this.store, scope, ledger, notes, actions, epoch };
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
    const tasks = this.batches.get(ref) ?? getJsonArtifact<Assignment[]>(this.store, ref);
    this.batches.set(ref, tasks);
    tasks.catch(() => this.batches.delete(ref));
    return tasks;
  }

  private async ledger(batches: readonly BatchRecord[]): Promise<Ledger> {
    // An agent that an earlier epoch left unfinished is planned again. It keeps its first place.
    const planned = new Map<string, Pick<Entry, 'task' | 'batch'>>();
    for (const batch of batches)
      for (const task of await this.tasks(batch.tasks)) planned.set(task.agent, { task, batch });
    const begun = new Set(await this.store.list(runKey(this.manifest.run, 'journals')));
    const limit = pLimit(PARALLEL_READS);
    return Promise.all(
      [...planned].map(async ([agent, entry]) => {
        const known = this.results.get(agent) ?? (begun.has(agent) ? await limit(() => this.latest(agent)) : undefined);
        return { ...entry, result: known?.result, bill: known?.bill };
      }),
    );
  }

  private async latest(agent: string): Promise<Pick<Entry, 'result' | 'bill'>> {
    const last = await lastStep(this.store, this.manifest.run, agent);
    if (last?.type === 'result') {
      this.results.set(agent, last);
      return last;
    }
    const { steps } = await Journal.open(this.store, this.manifest.run, agent);
    return { result: undefined, bill: billOf(steps) };
  }
}
