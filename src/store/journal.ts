import type { Step } from '../contracts/journal.ts';
import { type Lender, packEntry, readEntry, stepsIn } from './journal-entry.ts';
import type { Store } from './store.ts';

/** Another attempt at the same agent wrote first. The journal is that attempt's now. */
export class FencedError extends Error {
  override readonly name = 'FencedError';
}

/** Long enough for quick tools to share a reply's entry with the next claim, and all that a crash can lose. */
const LINGER_MS = 20;

/** One agent's steps, as numbered, create-only entries. */
export class Journal {
  /** An earlier agent's, whose texts the first entry need not hold again. */
  borrowsFrom: Journal | undefined;
  private isHeld = false;
  private unsaved: Step[] = [];
  private saving: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  private constructor(
    private readonly store: Store,
    readonly run: string,
    private readonly folder: string,
    private entries: number,
    readonly steps: Step[],
    private readonly lenders: Lender[],
  ) {}

  static async open(store: Store, run: string, agent: string): Promise<Journal> {
    const folder = journalFolder(run, agent);
    const length = await lengthOf(store, folder);
    const entries = await Promise.all(Array.from({ length }, (_, index) => readEntry(store, entryKey(folder, index))));
    const [steps, lenders] = [entries.flatMap((each) => each.steps), entries.flatMap((each) => each.lenders)];
    return new Journal(store, run, folder, length, steps, lenders);
  }

  /** The step is saved within moments. Call `sync` before anything that relies on its being saved. */
  append(step: Step): void {
    this.steps.push(step);
    this.unsaved.push(step);
    // A failure stays in `saving`, where the next sync finds it.
    if (!this.isHeld) this.timer ??= setTimeout(() => this.sync().catch(() => {}), LINGER_MS);
  }

  holdUntilSync(): void {
    this.isHeld = true;
  }

  sync(): Promise<void> {
    this.isHeld = false;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.saving = this.saving.then(() => (this.unsaved.length > 0 ? this.save() : undefined));
    return this.saving;
  }

  /** Takes the next entry even with nothing to say, so that an earlier attempt which still runs can write no more. */
  fence(): Promise<void> {
    this.saving = this.sync().then(() => this.save());
    return this.saving;
  }

  private async save(): Promise<void> {
    const body = await packEntry(this.store, this.unsaved.splice(0), this.borrowsFrom?.lenders);
    this.borrowsFrom = undefined;
    const key = entryKey(this.folder, this.entries++);
    if (!(await this.store.create(key, body))) throw new FencedError(`Another attempt has written ${key}.`);
  }
}

/** Reads one entry rather than all: enough to find a finished agent's result. */
export async function lastStep(store: Store, run: string, agent: string): Promise<Step | undefined> {
  const folder = journalFolder(run, agent);
  const length = await lengthOf(store, folder);
  const key = entryKey(folder, length - 1);
  return length === 0 ? undefined : stepsIn(key, await store.get(key)).at(-1);
}

/** By the last entry's number, since one before it may be missing. */
async function lengthOf(store: Store, folder: string): Promise<number> {
  const last = (await store.list(folder)).findLast((name) => /^\d{5}\.json$/.test(name));
  return last ? Number.parseInt(last, 10) + 1 : 0;
}

function journalFolder(run: string, agent: string): string {
  return `runs/${run}/journals/${agent}`;
}

function entryKey(folder: string, index: number): string {
  return `${folder}/${String(index).padStart(5, '0')}.json`;
}
