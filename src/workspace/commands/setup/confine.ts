// A sandboxed `setup` has the network, the package managers' settings, and a home of its own. It never writes to the
// user's package caches: it fills empty ones, which are kept with what it made, and shown to the commands after it.
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../contracts/errors.ts';
import { isWithin } from '../../paths.ts';
import { installerSettings, packageCaches } from '../sandbox/installers.ts';
import { findSandbox } from '../sandbox/probe.ts';
import { type Cache, sandboxFor } from '../sandbox/sandbox.ts';
import { readablePaths } from '../sandbox/toolchains.ts';
import type { Wrapper } from '../shell.ts';
import type { Clone } from '../worktree/clone.ts';
import { removeAll } from '../worktree/remove.ts';
import type { Layout } from '../worktree/worktree.ts';

/** pnpm cannot link from one mount to another, so it puts its store in the tree. What it has installed does without. */
const PNPM_STORE = '.pnpm-store';

export const RAN_IN_SANDBOX =
  "Setup ran in the sandbox, with your package managers' settings but not the rest of your home. --no-sandbox waives that.";

/** `folder` is the setup's own. Call `finish` once the command has passed. It returns the caches that were filled. */
export async function confineSetup(
  folder: string,
  { worktree: { tree, scratch }, objects, source: { prefix } }: Clone,
  env: Record<string, string>,
  hidden: string[],
): Promise<{ wrapper: Wrapper; finish(layout: Layout): Promise<Cache[]> }> {
  await requireSetupSandbox();
  const readable = readablePaths(env);
  // A cache must not cover a toolchain, and cannot be mounted where a read-only folder lacks its place.
  const canMount = (path: string) =>
    !readable.some(
      (other) => other !== path && (isWithin(other, path) || (isWithin(path, other) && !existsSync(path))),
    );
  const caches = packageCaches(env)
    .filter(canMount)
    .map((path, index) => ({ path, source: join(folder, 'caches', String(index)) }));
  const [home, temporary] = [join(scratch, 'home'), join(scratch, 'tmp')];
  for (const path of [home, temporary, ...caches.map(({ source }) => source)]) mkdirSync(path, { recursive: true });
  const sandbox = sandboxFor(env, hidden, { settings: installerSettings(env), home, temporary });
  return {
    wrapper: sandbox.wrap({ tree, scratch, mountPoint: tree, mounts: [], prefix, objects, caches }),
    async finish({ folders }) {
      if (!folders.has(PNPM_STORE)) await removeAll(join(tree, PNPM_STORE));
      return caches.filter(({ source }) => readdirSync(source).length > 0);
    },
  };
}

/** Throws if this machine cannot confine a setup. */
export async function requireSetupSandbox(): Promise<void> {
  const why = 'In a campaign, and with --until-merged, setup runs in the sandbox.';
  if (process.platform === 'darwin')
    throw new UsageError(`${why} That takes Linux. Run it there, or pass --no-sandbox to run it with your own rights.`);
  const found = await findSandbox();
  if ('problem' in found) throw new UsageError(`${why} ${found.problem}`);
}
