import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { hasCode, UsageError } from '../contracts/errors.ts';
import type { Manifest, RunPlaybook, RunRequest } from '../contracts/manifest.ts';
import { issueDestination, pullDestination } from '../effects/destination.ts';
import { pushAddress } from '../effects/remote.ts';
import { kindOf, type LaunchContext } from '../kinds/kind.ts';
import { planScope, requireFiles, type Scope } from '../plan/scope.ts';
import { printable } from '../reports/text.ts';
import { readListing } from '../workspace/snapshot/open.ts';
import type { LaunchOptions } from './options.ts';

/** The part of a request that every kind has. */
export async function requestOf(
  options: LaunchOptions,
  playbook: RunPlaybook,
  usualUnitFiles = 1,
): Promise<RunRequest> {
  const { include = [], exclude = [], unitFiles = usualUnitFiles, model, fresh = false, allow } = options;
  const path = await existingPath(options.path ?? '.', 'Name a repository or a folder.');
  const tools = options.tools?.map((name) => (/[./\\]/.test(name) ? resolve(name) : name));
  return { path, playbook, include, exclude, unitFiles, model, fresh, allow, tools };
}

export async function existingPath(path: string, remedy: string): Promise<string> {
  return realpath(path).catch((error) => {
    const cause = hasCode(error, 'ENOENT', 'ENOTDIR') ? 'does not exist' : `cannot be opened (${error.code})`;
    throw new UsageError(`${resolve(path)} ${cause}. ${remedy}`);
  });
}

/** Having nothing to do is a mistake in the request, and leaves no run behind. */
export async function requireScope({ store }: LaunchContext, { snapshot, request }: Manifest): Promise<Scope> {
  const files = await readListing(store, snapshot);
  const scope = planScope(files, request);
  // That nothing in scope has changed is a result.
  requireFiles(request.since ? planScope(files, { ...request, since: undefined }) : scope, request);
  return scope;
}

/** Whatever the allowed actions need must be there at the launch, not first missed after a night's work. */
export async function checkAllowed(
  context: LaunchContext,
  request: RunRequest,
  { snapshot: { origin }, checkout }: Pick<Manifest, 'snapshot' | 'checkout'>,
): Promise<void> {
  const { allow = [] } = request;
  const makesBranch = kindOf(context, { request }).effects?.some(({ kind }) => kind === 'create_branch');
  const allows = (kind: string) => allow.includes(kind);
  if (!makesBranch && allow.some((kind) => kind !== 'create_issue')) {
    throw new UsageError('Only a migration makes a branch, so other runs can be allowed only create_issue.');
  }
  if (allows('open_pull_request') && !allows('push_branch')) {
    throw new UsageError('A pull request needs its branch to be pushed. Add --allow push_branch.');
  }
  if (allows('push_branch')) await pushAddress(origin);
  const destinations = [
    ...(allows('open_pull_request') ? [await pullDestination(origin, checkout?.branch, context.env)] : []),
    ...(allows('create_issue') ? [await issueDestination(origin, context.env)] : []),
  ];
  for (const warning of new Set(destinations.flatMap(({ warnings }) => warnings))) context.notify(printable(warning));
}
