import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Changes, CommandResult } from '../../../contracts/changes.ts';
import { shortHash } from '../../../store/artifacts.ts';
import { Joinable } from '../../joinable.ts';
import type { CommandContext } from '../context.ts';
import { confinedInstallerEnvironment, installerEnvironment } from '../environment.ts';
import { runShell } from '../shell.ts';
import { captureChanges } from '../worktree/capture-changes.ts';
import { trackedLayout } from '../worktree/layout.ts';
import { inTurn } from '../worktree/pool.ts';
import { removeAll } from '../worktree/remove.ts';
import { confineSetup, RAN_IN_SANDBOX } from './confine.ts';
import { filesOf, hashInputs, type Inputs, inputsOf, recipeOf } from './inputs.ts';
import { type KeptSetup, KeptSetups } from './kept-setups.ts';
import { keepOnlyMade, type MadeFiles, type Traces } from './made-files.ts';
import { reportingOn, type SetupListener } from './progress.ts';

const NOTHING_TO_DO: CommandResult = {
  status: 'passed',
  exitCode: 0,
  output: '',
  stdout: '',
  durationMs: 0,
  changes: {},
};

export interface Setup {
  result: CommandResult;
  /** Absent if there was no setup, or it failed. */
  made?: MadeFiles;
  /** An earlier run made it. */
  reused?: true;
}

export interface SetupOptions {
  /** Of the run. */
  id: string;
  setup?: string;
  timeoutMs: number;
  /** Takes nothing that an earlier run's setup made. */
  fresh?: boolean;
  /** Runs it in the sandbox, with the network. */
  confinesSetup?: boolean;
  onSetup?: SetupListener;
}

/** Finds or makes what `setup` makes of each set of changes, one at a time. A failure is not kept. */
export class Setups {
  private readonly kept: KeptSetups;
  private readonly oneAtATime = pLimit(1);
  private readonly ready = new Map<string, Setup>();
  private readonly running = new Map<string, Joinable<Setup>>();

  constructor(
    private readonly context: CommandContext,
    private readonly options: SetupOptions,
  ) {
    this.kept = new KeptSetups(context.storage.home, context.storage.store, options.id);
  }

  async for(changes: Changes, signal: AbortSignal): Promise<Setup> {
    const { setup: command } = this.options;
    if (command === undefined) return { result: NOTHING_TO_DO };
    const contents = Object.entries(changes).map(([path, content]) => `${path} ${content?.mode} ${content?.blob}`);
    const key = shortHash(contents.sort(), 24);
    const ready = this.ready.get(key);
    if (ready) return ready;
    signal.throwIfAborted();
    const running = this.running.get(key);
    return (running && !running.isStopped ? running : this.start(key, command, changes)).join(signal);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.running.values()].map((setup) => setup.stop()));
  }

  /** What they made stays for later runs. */
  async close(): Promise<void> {
    await this.stop();
    this.ready.clear();
    await this.kept.release();
  }

  private start(key: string, command: string, changes: Changes): Joinable<Setup> {
    const running: Joinable<Setup> = new Joinable(async (signal) => {
      try {
        const setup = await inTurn(this.oneAtATime, signal, () => this.findOrRun(key, command, changes, signal));
        if (setup.made) this.ready.set(key, setup);
        return setup;
      } finally {
        if (this.running.get(key) === running) this.running.delete(key);
      }
    });
    this.running.set(key, running);
    return running;
  }

  private async findOrRun(key: string, command: string, changes: Changes, signal: AbortSignal): Promise<Setup> {
    const { id: run, fresh = false, confinesSetup } = this.options;
    const env = { ...(confinesSetup ? confinedInstallerEnvironment() : installerEnvironment()), ...this.context.env };
    // One kind never stands in for the other: one may have read the user's home, and the other has its own caches.
    const recipe = (confinesSetup ? 'sandboxed ' : '') + recipeOf(this.context.snapshot.ref.origin.path, command, env);
    const files = filesOf(await this.context.source(), changes);
    // Changes are given only when setup is to run again for them, so they always count.
    const hashOf = (inputs: Inputs) => shortHash([key, hashInputs(inputs, command, files)], 32);
    // A run that is resumed from another shell goes on with the setup that it had.
    const fits = (setup: KeptSetup, isOwn: boolean) =>
      (isOwn || setup.recipe === recipe) && setup.hash === hashOf(setup.inputs);
    const found = await this.kept.find(fits, fresh);
    if (found) return { result: found.result, made: found.made, ...(found.run !== run && { reused: true }) };

    const folder = await this.kept.reserve();
    let isKept = false;
    try {
      const { result, made, traces } = await this.run(folder, command, env, changes, signal);
      if (!made || !traces) return { result };
      const hasChanged = Object.keys(result.changes ?? {}).length > 0;
      const inputs = inputsOf(made.tree, traces, hasChanged);
      const isReusable = traces.made.length > 0;
      const hash = hashOf(inputs);
      await this.kept.keep(folder, { result, made, run, createdMs: Date.now(), recipe, inputs, hash, isReusable });
      isKept = true;
      return { result, made };
    } finally {
      for (const part of isKept ? ['git', 'tmp'] : ['']) await removeAll(join(folder, part));
    }
  }

  private async run(
    folder: string,
    command: string,
    env: Record<string, string>,
    changes: Changes,
    signal: AbortSignal,
  ): Promise<{ result: CommandResult; made?: MadeFiles; traces?: Traces }> {
    const { timeoutMs, confinesSetup, onSetup = async () => {} } = this.options;
    const clone = await this.context.cloneAt(folder);
    const { worktree, cwd } = clone;
    const prepared = await this.context.prepare(clone, trackedLayout(clone.source), changes);
    await worktree.watchReads();
    const redact = await this.context.redactor([cwd]);
    const confined = confinesSetup ? await confineSetup(folder, clone, env, this.context.hidden) : undefined;
    const shell = { cwd, env: { TMPDIR: worktree.scratch, ...env }, timeoutMs, signal, wrapper: confined?.wrapper };
    const raw = await reportingOn(onSetup, redact, (onOutput) => runShell(command, { ...shell, onOutput }));
    // Nothing reads a report from setup, and masking one may take seconds.
    const result = { ...raw, output: redact(raw.output), stdout: '' };
    if (result.status !== 'passed')
      return { result: confined ? { ...result, output: `${result.output.trimEnd()}\n${RAN_IN_SANDBOX}\n` } : result };
    const caches = await confined?.finish(prepared.layout);
    const own = Object.fromEntries(await captureChanges(prepared, false, signal));
    const { made, traces } = await keepOnlyMade(prepared);
    return { result: { ...result, changes: own }, made: { ...made, caches }, traces };
  }
}
