import { UsageError } from '../contracts/errors.ts';
import type { Origin } from '../contracts/snapshot.ts';
import { Repository } from '../workspace/git/repository.ts';

export const REMOTE = 'origin';

/** Where a push goes, without any credentials that the address holds. */
export async function pushAddress({ repository }: Pick<Origin, 'repository'>): Promise<string> {
  const urls =
    repository &&
    (await new Repository(repository).ask(['remote', 'get-url', '--push', '--all', REMOTE]).catch(() => ''));
  if (!urls) throw new UsageError(`The repository has no remote named ${REMOTE}. Add one with \`git remote add\`.`);
  if (urls.includes('\n')) throw new UsageError(`The remote ${REMOTE} has several push addresses. Leave it one.`);
  return urls.replace(/^(https?:\/\/)[^/]*@/, '$1');
}
