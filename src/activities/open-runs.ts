import { runContextOf } from '../agents/run-context.ts';
import type { Config } from '../contracts/config.ts';
import { UsageError } from '../contracts/errors.ts';
import { staysOnHost } from '../contracts/manifest.ts';
import type { RunRef } from '../contracts/protocol/run-state.ts';
import type { RunStorage } from '../kinds/kind.ts';
import type { Models } from '../models/client.ts';
import { RecordReader } from '../record/record.ts';
import { readManifest } from '../store/runs.ts';
import type { ToolSources } from '../tools/toolbox.ts';
import { openSnapshot } from '../workspace/snapshot/open.ts';
import { AgentsAtWork } from './agents-at-work.ts';
import type { ActivityContext } from './define.ts';
import type { Observer } from './observer.ts';

export interface Dependencies extends ToolSources, RunStorage {
  config: Config;
  /** Where effects find their credentials. */
  env: NodeJS.ProcessEnv;
  /** Absent on a worker that must not spend: one that is there only to let a run pause or be cancelled. */
  models(): Promise<Models> | undefined;
  observers: Observer[];
}

type OpenRun = Omit<ActivityContext, 'signal' | 'isOvertaken'>;

const MAX_OPEN_RUNS = 64;

/** What a worker keeps in memory about the runs that it serves. All of it can be read again from the store. */
export class OpenRuns {
  /** The least recently used comes first. */
  private readonly runs = new Map<string, Promise<OpenRun>>();
  private readonly attempts = new Map<AbortController, string>();

  constructor(private readonly dependencies: Dependencies) {}

  get(ref: RunRef): Promise<OpenRun> {
    const opening = this.runs.get(ref.nonce) ?? this.open(ref);
    this.runs.delete(ref.nonce);
    this.closeSpare();
    this.runs.set(ref.nonce, opening);
    opening.catch(() => this.runs.delete(ref.nonce));
    return opening;
  }

  /** Runs `work` with a signal that `abort` can trip. Its run stays open meanwhile. */
  async track<T>({ nonce }: RunRef, work: (controller: AbortController) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    this.attempts.set(controller, nonce);
    return work(controller).finally(() => this.attempts.delete(controller));
  }

  abort(ref: RunRef): void {
    for (const [controller, nonce] of this.attempts) if (nonce === ref.nonce) controller.abort();
    // A setup, or a carried agent, goes on between one attempt and the next.
    this.runs.get(ref.nonce)?.then(
      ({ workspace, atWork }) => Promise.all([workspace.stopSetup(), atWork.stop()]),
      () => {},
    );
  }

  /** Waits, since an MCP server that is left behind would outlive the command. */
  async close(): Promise<void> {
    await Promise.all([...this.runs.keys()].map((nonce) => this.closeRun(nonce)));
  }

  private closeSpare(): void {
    if (this.runs.size < MAX_OPEN_RUNS) return;
    const busy = new Set(this.attempts.values());
    const idle = [...this.runs.keys()].filter((nonce) => !busy.has(nonce));
    for (const nonce of idle.slice(0, this.runs.size + 1 - MAX_OPEN_RUNS)) void this.closeRun(nonce);
  }

  private async closeRun(nonce: string): Promise<void> {
    const opening = this.runs.get(nonce);
    this.runs.delete(nonce);
    const run = await opening?.catch(() => undefined);
    await run?.atWork.stop();
    await Promise.allSettled([run?.workspace.close(), run?.toolbox.close()]);
  }

  private async open({ run, nonce }: RunRef): Promise<OpenRun> {
    const { store } = this.dependencies;
    const manifest = await readManifest(store, run);
    if (manifest.nonce !== nonce) throw new UsageError(`Run ${run} in ${store.location} is another run of that name.`);
    const snapshot = await openSnapshot(this.dependencies, manifest.snapshot);
    return {
      ...runContextOf(manifest, this.dependencies, snapshot),
      launching: { ...this.dependencies, server: manifest.server, notify() {} },
      atWork: new AgentsAtWork(staysOnHost(manifest)),
      reader: new RecordReader(store, manifest, snapshot.files),
    };
  }
}
