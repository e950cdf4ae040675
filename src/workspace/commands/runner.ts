import { availableParallelism } from 'node:os';
import { dirname, resolve } from 'node:path';
import pLimit from 'p-limit';
import type { Changes, CommandResult } from '../../contracts/changes.ts';
import { UsageError } from '../../contracts/errors.ts';
import { shortHash } from '../../store/artifacts.ts';
import { storeIdentity } from '../../store/identity.ts';
import { changeAt, withUpdates } from '../editing/content.ts';
import { Draft } from '../editing/draft.ts';
import type { Storage } from '../snapshot/cache.ts';
import type { Snapshot } from '../source.ts';
import { isWithin } from '../within.ts';
import { type Arrangement, addedFiles, changedFiles, collectFile } from './capture.ts';
import { commandEnvironment, installerEnvironment } from './environment.ts';
import { addCopies, layoutOf, snapshotFiles } from './layout.ts';
import { type CommandLimits, USUAL_LIMITS } from './limits.ts';
import { freshWorktree, inTurn, Pool } from './pool.ts';
import { withFiles } from './quoting.ts';
import { type Redactor, redactorFor } from './redaction.ts';
import { type Sandbox, sandboxFor } from './sandbox.ts';
import { keepOnlyMade, mountOf, recallSetup, rememberSetup, type Setup } from './setup.ts';
import { runShell } from './shell.ts';
import { type Layout, removeAll, type Worktree } from './worktree.ts';

const NOTHING_TO_DO: CommandResult = {
  status: 'passed',
  exitCode: 0,
  output: '',
  stdout: '',
  durationMs: 0,
  changes: {},
};

interface RunnerOptions {
  id: string;
  setup?: string;
  env: Record<string, string>;
  timeoutMs: number;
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
  /** A file of the tree to return as `collected`. */
  collect?: string;
  /** Returns `changes` with the command's own laid over them. */
  capture?: boolean;
  timeoutMs?: number;
  signal: AbortSignal;
}

/** Runs one run's commands on one machine, in folders of its own. */
export class CommandRunner {
  private readonly folder: string;
  private readonly env: Record<string, string>;
  private readonly pool: Pool;
  private readonly oneSetup = pLimit(1);
  private readonly setups = new Map<string, Setup>();
  private readonly bases = new Map<string, Promise<Layout>>();
  private readonly disposed = new AbortController();
  private readonly running = new Set<Promise<unknown>>();
  private sandbox: Sandbox | undefined;
  private redactor: Promise<Redactor> | undefined;

  constructor(
    private readonly storage: Storage,
    private readonly snapshot: Snapshot,
    private readonly options: RunnerOptions,
  ) {
    this.folder = runnerFolder(storage.home, options.id);
    // An install script that calls git must not find a repository above the worktree.
    this.env = { ...commandEnvironment(options.checkout), GIT_CEILING_DIRECTORIES: this.folder, ...options.env };
    this.pool = new Pool(`${this.folder}/trees`, options.concurrency ?? availableParallelism());
  }

  /** The result's `changes` are only those that `setup` made to files that were there before it. */
  setUp(changes: Changes, signal: AbortSignal): Promise<CommandResult> {
    return this.track(signal, async (either) => (await this.setupFor(changes, either)).result);
  }

  /** If `setup` fails, the command is `not_run` and the output is that of `setup`. */
  run(command: string, options: RunOptions): Promise<CommandResult> {
    return this.track(options.signal, async (signal) => {
      const setup = await this.setupFor(options.setUpWith, signal);
      if (setup.result.status !== 'passed') return { ...setup.result, status: 'not_run' };
      const filled = options.files ? withFiles(command, options.files) : command;
      return this.pool.use(signal, (worktree) => this.runIn(worktree, filled, setup, { ...options, signal }));
    });
  }

  /** Ends the commands that still run, and deletes all that any process made for this run. */
  async dispose(): Promise<void> {
    this.disposed.abort(new Error('The command runner has been disposed of.'));
    await Promise.allSettled(this.running);
    await removeWorktrees(this.storage.home, this.options.id);
  }

  private async runIn(worktree: Worktree, command: string, setup: Setup, options: RunOptions): Promise<CommandResult> {
    const { changes, collect, capture, signal, timeoutMs = this.options.timeoutMs } = options;
    const { home, store } = this.storage;
    const { checkout, limits = USUAL_LIMITS } = this.options;
    if (this.options.sandbox) this.sandbox ??= sandboxFor(this.env, [home, store.location, checkout ?? home]);
    const { tree, scratch } = worktree;
    if (checkout && !this.sandbox) refuseNesting(tree, checkout);
    const isIntact = (folder: string) => !Object.keys(changes).some((path) => isWithin(path, folder));
    const mounted = this.sandbox?.mounts ? (setup.made?.dependencies.filter(isIntact) ?? []) : [];
    const arrangement = await this.arrange(worktree, await this.baseOf(setup, mounted), changesOver(setup, options));

    // At setup's own path, the absolute paths that installers wrote lead to this tree's code.
    const mountPoint = setup.made?.tree ?? tree;
    const mounts = mounted.map((path) => mountOf(mountPoint, path));
    const wrapper = this.sandbox?.wrap({ tree, scratch, mountPoint, mounts });
    const env = { TMPDIR: scratch, ...this.env };
    const raw = await runShell(command, { cwd: tree, env, timeoutMs, signal, wrapper, limits });

    const collected = collect === undefined ? undefined : await collectFile(tree, collect);
    const result = await this.redacted({ ...raw, ...(collected !== undefined && { collected }) }, [tree, mountPoint]);
    if (!capture) return result;
    const changed = await changedFiles(arrangement);
    const added = await addedFiles(arrangement, this.snapshot.gitDir, changed);
    return { ...result, changes: withUpdates(this.snapshot, changes, [...changed, ...added]) };
  }

  private async setupFor(changes: Changes, signal: AbortSignal): Promise<Setup> {
    const { setup: command, env } = this.options;
    if (command === undefined) return { result: NOTHING_TO_DO };
    const contents = Object.entries(changes).map(([path, content]) => `${path} ${content?.mode} ${content?.blob}`);
    const key = shortHash([this.snapshot.tree, command, env, contents.sort()], 24);
    const folder = `${this.folder}/setups`;
    const find = async () => {
      let setup = this.setups.get(key) ?? (await recallSetup(folder, key));
      if (!setup) {
        const worktree = freshWorktree(folder);
        try {
          setup = await this.runSetup(worktree, command, changes, signal);
          if (setup.made) setup = await rememberSetup(folder, key, setup);
        } finally {
          if (setup?.made?.tree !== worktree.tree) removeAll(dirname(worktree.tree));
        }
      }
      if (setup.made) this.setups.set(key, setup);
      return setup;
    };
    return this.setups.get(key) ?? inTurn(this.oneSetup, signal, find);
  }

  private async runSetup(worktree: Worktree, command: string, changes: Changes, signal: AbortSignal): Promise<Setup> {
    const arrangement = await this.arrange(worktree, await this.baseOf({ result: NOTHING_TO_DO }, []), changes);
    const env = { TMPDIR: worktree.scratch, ...installerEnvironment(), ...this.env };
    const raw = await runShell(command, { cwd: worktree.tree, env, timeoutMs: this.options.timeoutMs, signal });
    const result = await this.redacted(raw, [worktree.tree]);
    if (result.status !== 'passed') return { result };
    const own = Object.fromEntries(await changedFiles(arrangement));
    return { result: { ...result, changes: own }, made: await keepOnlyMade(worktree, arrangement.layout) };
  }

  private async arrange(worktree: Worktree, base: Layout, changes: Changes): Promise<Arrangement> {
    const { store } = this.storage;
    const layout = layoutOf(store, base, changes);
    await worktree.hold(layout);
    return { store, worktree, layout, draft: await Draft.of(store, this.snapshot, changes) };
  }

  private baseOf({ made }: Setup, mounted: string[]): Promise<Layout> {
    const build = async () => {
      const layout = { files: snapshotFiles(this.snapshot), folders: new Set<string>() };
      if (made) await addCopies(layout, made.tree, new Set(mounted), !this.sandbox?.mounts);
      return layout;
    };
    const key = JSON.stringify([made?.tree, mounted]);
    const base = this.bases.get(key) ?? build();
    this.bases.set(key, base);
    return base;
  }

  private async redacted(raw: CommandResult, roots: string[]): Promise<CommandResult> {
    const { maskKey } = await storeIdentity(this.storage.store);
    this.redactor ??= redactorFor(this.snapshot, { ...installerEnvironment(), ...this.env }, maskKey);
    const redact = await this.redactor;
    const output = redact(raw.output, roots);
    const stdout = raw.stdout === raw.output ? output : redact(raw.stdout, roots);
    return { ...raw, output, stdout, ...(raw.collected && { collected: redact(raw.collected, roots) }) };
  }

  private track<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const result = work(AbortSignal.any([signal, this.disposed.signal]));
    this.running.add(result);
    return result.finally(() => this.running.delete(result));
  }
}

export async function removeWorktrees(home: string, id: string): Promise<void> {
  removeAll(runnerFolder(home, id));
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
