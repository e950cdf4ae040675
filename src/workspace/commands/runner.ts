import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import type { Changes, CommandResult } from '../../contracts/changes.ts';
import { UsageError } from '../../contracts/errors.ts';
import { changeAt, withUpdates } from '../editing/content.ts';
import { isWithin } from '../paths.ts';
import type { Storage } from '../snapshot/cache.ts';
import type { Snapshot } from '../source.ts';
import { CommandContext } from './context.ts';
import { yieldIfBusy } from './event-loop.ts';
import { type CommandLimits, USUAL_LIMITS } from './limits.ts';
import { withFiles } from './quoting.ts';
import { type Sandbox, sandboxFor } from './sandbox/sandbox.ts';
import { copyGitSettings, mountOf } from './setup/made-files.ts';
import { type Setup, type SetupOptions, Setups } from './setup/setups.ts';
import { runShell } from './shell.ts';
import { captureChanges, touchedFiles } from './worktree/capture-changes.ts';
import type { Clone } from './worktree/clone.ts';
import { collectReports } from './worktree/collect-reports.ts';
import { addCopies, trackedLayout } from './worktree/layout.ts';
import { Pool } from './worktree/pool.ts';
import { removeAll } from './worktree/remove.ts';
import type { Layout } from './worktree/worktree.ts';

const MAX_TOUCHED = 1000;

interface RunnerOptions extends SetupOptions {
  env: Record<string, string>;
  /** Not for `setup`, which is the user's own code. */
  limits?: CommandLimits;
  sandbox: boolean;
  concurrency?: number;
  /** The user's own copy of the code, which is then kept off the PATH and out of sight wherever it lies. */
  checkout?: string;
}

interface RunOptions {
  changes: Changes;
  /** The changes on which `setup` runs. */
  setUpWith: Changes;
  /** For `{files}`. */
  files?: readonly string[];
  /** A file of the tree, or a glob of files, whose text to return as `collected`. */
  collect?: string;
  /** Returns `changes` with the command's own laid over them. */
  capture?: boolean;
  /** Returns `touched`. */
  notesTouched?: boolean;
  timeoutMs?: number;
  signal: AbortSignal;
}

export interface RunResult extends CommandResult {
  /** Why the files that were to be collected were not, if they are there. */
  uncollected?: string;
  /** The tree's files that the command wrote to or removed, even if it then put them back. */
  touched?: string[];
}

/** Runs one run's commands on one machine, in folders of its own. */
export class CommandRunner {
  private readonly context: CommandContext;
  private readonly pool: Pool;
  private readonly setups: Setups;
  private readonly bases = new Map<string, Promise<Layout>>();
  private readonly closed = new AbortController();
  private readonly running = new Set<Promise<unknown>>();
  private sandbox: Sandbox | undefined;

  constructor(
    private readonly storage: Storage,
    private readonly snapshot: Snapshot,
    private readonly options: RunnerOptions,
  ) {
    const trees = `${runnerFolder(storage.home, options.id)}/trees`;
    this.context = new CommandContext(storage, snapshot, options);
    this.pool = new Pool(trees, options.concurrency ?? availableParallelism(), (folder) =>
      this.context.cloneAt(folder),
    );
    this.setups = new Setups(this.context, options);
  }

  /** The result's `changes` are only those that `setup` made to files that were there before it. */
  setUp(changes: Changes, signal: AbortSignal): Promise<CommandResult & Pick<Setup, 'reused'>> {
    return this.track(signal, async (signal) => {
      const { result, reused } = await this.setups.for(changes, signal);
      return { ...result, ...(reused && { reused }) };
    });
  }

  /** If `setup` fails, the command is `not_run` and the output is that of `setup`. */
  run(command: string, options: RunOptions): Promise<RunResult> {
    return this.track(options.signal, async (signal) => {
      const setup = await this.setups.for(options.setUpWith, signal);
      if (setup.result.status !== 'passed') return { ...setup.result, status: 'not_run' };
      const filled = options.files ? withFiles(command, options.files) : command;
      return this.pool.use(signal, (clone) => this.runIn(clone, filled, setup, { ...options, signal }));
    });
  }

  stopSetup(): void {
    void this.setups.stop();
  }

  /** Ends the commands that still run. */
  async close(): Promise<void> {
    this.closed.abort(new Error('The command runner has been closed.'));
    await Promise.allSettled(this.running);
    await this.setups.close();
  }

  /** Closes it, and deletes the worktrees that any process made for this run. */
  async dispose(): Promise<void> {
    await this.close();
    await removeWorktrees(this.storage.home, this.options.id);
  }

  private async runIn(clone: Clone, command: string, setup: Setup, options: RunOptions): Promise<RunResult> {
    const { changes, collect, capture, signal, timeoutMs = this.options.timeoutMs } = options;
    const { checkout, limits = USUAL_LIMITS } = this.options;
    if (this.options.sandbox || this.options.confinesSetup)
      this.sandbox ??= sandboxFor(this.context.env, this.context.hidden);
    const { cwd, objects, source, worktree } = clone;
    const [{ tree, scratch }, { prefix }] = [worktree, source];
    if (checkout && !this.sandbox) refuseNesting(tree, checkout);
    const isIntact = (folder: string) => !Object.keys(changes).some((path) => isWithin(prefix + path, folder));
    const mounted = this.sandbox?.mounts ? (setup.made?.dependencies.filter(isIntact) ?? []) : [];
    const base = await this.baseOf(clone, setup, mounted);
    const prepared = await this.context.prepare(clone, base, changesOver(setup, options));
    if (setup.made) copyGitSettings(setup.made, tree);

    // At setup's own path, the absolute paths that installers wrote lead to this tree's code.
    const mountPoint = setup.made?.tree ?? tree;
    const mounts = mounted.map((path) => mountOf(mountPoint, path));
    const wrapper = this.sandbox?.wrap({
      tree,
      scratch,
      mountPoint,
      mounts,
      prefix,
      objects,
      caches: setup.made?.caches,
    });
    const env = { TMPDIR: scratch, ...this.context.env };
    const raw = await runShell(command, { cwd, tree, env, timeoutMs, signal, wrapper, limits });

    const { texts = [], problem } = collect === undefined ? {} : await collectReports(clone, collect);
    const result = await this.redacted(raw, texts, [cwd, resolve(mountPoint, prefix)]);
    if (problem) result.uncollected = problem;
    if (options.notesTouched) {
      const { touched, gone } = await touchedFiles(prepared);
      result.touched = [...touched, ...gone].slice(0, MAX_TOUCHED);
    }
    if (!capture) return result;
    return { ...result, changes: withUpdates(this.snapshot, changes, await captureChanges(prepared, true, signal)) };
  }

  private baseOf({ source }: Clone, { made }: Setup, mounted: string[]): Promise<Layout> {
    const build = async () => {
      const layout = trackedLayout(source);
      if (made) await addCopies(layout, made.tree, new Set(mounted), !this.sandbox?.mounts);
      return layout;
    };
    const key = JSON.stringify([made?.tree, mounted]);
    const base = this.bases.get(key) ?? build();
    this.bases.set(key, base);
    return base;
  }

  private async redacted(raw: CommandResult, reports: string[], roots: string[]): Promise<RunResult> {
    const redact = await this.context.redactor(roots);
    const output = redact(raw.output);
    const stdout = raw.stdout === raw.output ? output : redact(raw.stdout);
    const collected: string[] = [];
    for (const report of reports) {
      await yieldIfBusy();
      collected.push(redact(report));
    }
    return { ...raw, output, stdout, ...(reports.length > 0 && { collected: collected.join('\n') }) };
  }

  private track<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const result = work(AbortSignal.any([signal, this.closed.signal]));
    this.running.add(result);
    return result.finally(() => this.running.delete(result));
  }
}

export async function removeWorktrees(home: string, id: string): Promise<void> {
  await removeAll(runnerFolder(home, id));
}

function refuseNesting(tree: string, checkout: string): void {
  if (!isWithin(tree, checkout)) return;
  throw new UsageError(
    `Muster's home is inside ${checkout}, so without a sandbox tests could load that copy of the code. ` +
      'Set MUSTER_HOME to a folder outside it.',
  );
}

/** Setup's version of a file holds for as long as the file is as setup found it. */
function changesOver({ result }: Setup, { changes, setUpWith }: RunOptions): Changes {
  const isCurrent = (path: string) => changeAt(changes, path)?.blob === changeAt(setUpWith, path)?.blob;
  const own = Object.entries(result.changes ?? {}).filter(
    ([path]) => isCurrent(path) && changeAt(changes, path) !== null,
  );
  return { ...changes, ...Object.fromEntries(own) };
}

function runnerFolder(home: string, id: string): string {
  if (!/^[^./\\][^/\\]*$/.test(id)) throw new Error(`Not a runner's id: ${JSON.stringify(id)}`);
  return resolve(home, 'work', id);
}
