import { isDeepStrictEqual } from 'node:util';
import { UsageError } from '../contracts/errors.ts';
import type { Manifest, RunRequest } from '../contracts/manifest.ts';
import { version } from '../contracts/package.ts';
import type { LaunchContext } from '../kinds/kind.ts';
import { builtInNames } from './playbooks.ts';

/** For a launch whose id is taken. It means that run if it asks for the same, and is refused otherwise. */
export async function attach(context: LaunchContext, existing: Manifest, request: RunRequest): Promise<Manifest> {
  const differences = differingKeys(existing.request, await asStoredBy(existing, request));
  if (differences.length > 0) {
    throw new UsageError(
      `Run ${existing.run} exists, and was launched with another ${differences.join(', ')}. ` +
        `Choose another --id, or go on with it through \`muster resume ${existing.run}\`.`,
    );
  }
  context.notify(`Attaching to run ${existing.run}, which works on the files as they were at ${existing.createdAt}.`);
  return existing;
}

/** The request as the version that launched `existing` would have stored it. */
async function asStoredBy(existing: Manifest, request: RunRequest): Promise<RunRequest> {
  const { playbook, mends } = existing.request;
  // A built-in playbook is asked for by its name, and its text changes from one version to the next.
  const isOlderBuiltIn =
    existing.version !== version &&
    playbook.name === request.playbook.name &&
    (await builtInNames()).includes(playbook.name);
  // Muster 0.1 did not plan for a goal, and chose findings in another way.
  return {
    ...request,
    playbook: isOlderBuiltIn ? playbook : { ...request.playbook, planned: playbook.planned },
    mends: mends?.hasOutcomes ? request.mends : request.mends && mends,
  };
}

/** Compared as JSON, in which a key that is undefined is absent. */
function differingKeys(...both: [RunRequest, RunRequest]): string[] {
  const [a = {}, b = {}]: Record<string, unknown>[] = JSON.parse(JSON.stringify(both));
  return Object.keys({ ...a, ...b }).filter((key) => !isDeepStrictEqual(a[key], b[key]));
}
