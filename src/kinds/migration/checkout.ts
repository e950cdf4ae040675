import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { someOf } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Checkout, Manifest, RunRequest } from '../../contracts/manifest.ts';
import type { Routing } from '../../contracts/model.ts';
import { printable } from '../../reports/text.ts';
import { findSandbox } from '../../workspace/commands/sandbox/probe.ts';
import { Repository } from '../../workspace/git/repository.ts';
import { locateTarget } from '../../workspace/git/target.ts';
import { absentSubmodules } from '../../workspace/snapshot/submodules.ts';
import type { LaunchContext } from '../kind.ts';
import { migrationOf, slugOf } from './playbook.ts';

const EXAMPLES = 3;

/** Finds out, before anything is spent, that a migration will be able to end in a branch. */
export async function inspectCheckout(
  context: LaunchContext,
  request: RunRequest,
  models: Routing | null,
  parent?: Manifest,
): Promise<Checkout> {
  const { path } = request;
  const target = await locateTarget(path);
  const { origin } = target;
  if (!statSync(path).isDirectory())
    throw new UsageError(`${path} is a file. Name its folder, and the file with --include.`);
  if (!origin.repository || !origin.commit) {
    throw new UsageError(
      `A migration ends in a git branch, but ${path} has no commit to start one from. Commit its files first.`,
    );
  }
  const repository = new Repository(origin.repository);
  const uncommitted = parent ? [] : await repository.uncommitted(origin.prefix);
  warnOfWhatIsMissing(context, request, uncommitted, parent ? [] : await absentSubmodules(target));
  return {
    branch: await repository.currentBranch(),
    uncommitted: { count: uncommitted.length, examples: uncommitted.slice(0, EXAMPLES) },
    ...(parent?.checkout && { branch: parent.checkout.branch, uncommitted: parent.checkout.uncommitted }),
    newBranch: await newBranchName(repository, request),
    sandbox: await usesSandbox(context, request, models),
  };
}

/** What the user's folder has, and the migration's copy will lack. */
function warnOfWhatIsMissing(
  context: LaunchContext,
  request: RunRequest,
  uncommitted: string[],
  submodules: string[],
): void {
  if (uncommitted.length > 0)
    context.notify('The migration starts from HEAD, so your uncommitted changes are not part of it.');
  if (submodules.length > 0) {
    context.notify(
      `Commands will find an empty folder for each submodule that is not checked out: ${printable(someOf(submodules))}. ` +
        'If tests need one, stop now and run `git submodule update --init --recursive`.',
    );
  }
  if (!migrationOf({ request }).setup && existsSync(join(request.path, 'node_modules'))) {
    context.notify(
      'Tests run on a fresh copy, without your node_modules. If they need it, stop now and add --setup "npm ci".',
    );
  }
}

async function newBranchName(repository: Repository, { branch, playbook, forkOf }: RunRequest): Promise<string> {
  if (branch === undefined || forkOf)
    return repository.freeBranchName(branch ?? `muster/${slugOf(playbook.name, 'migration')}`);
  await repository.checkBranchName(branch);
  const obstacle = await repository.branchInTheWay(branch);
  if (obstacle) throw new UsageError(`The branch ${obstacle} already exists. Choose another name with --branch.`);
  return branch;
}

async function usesSandbox(context: LaunchContext, { sandbox }: RunRequest, models: Routing | null): Promise<boolean> {
  if (sandbox === false) return false;
  if (context.server === 'cluster') return true; // It is the workers that need one.
  const found = await findSandbox();
  // With no model, no code runs but the user's own.
  if ('problem' in found && models) throw new UsageError(found.problem);
  return !('problem' in found);
}
