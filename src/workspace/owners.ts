import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { groupBy } from '../contracts/collections.ts';
import { UsageError } from '../contracts/errors.ts';
import { GitError, git } from './git/git.ts';
import { globMatcher } from './globs.ts';
import { decodeText, splitLines } from './text.ts';

/** In the order in which GitHub, then GitLab and Gitea, look. */
const PLACES = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS', '.gitlab/CODEOWNERS', '.gitea/CODEOWNERS'];
const MAX_BYTES = 3 * 1024 * 1024;

/** The text of a commit's CODEOWNERS, if it has one. */
export async function readCodeowners(repository: string, commit: string): Promise<string | undefined> {
  for (const place of PLACES) {
    const bytes = await git(['cat-file', 'blob', `${commit}:${place}`], { cwd: repository }).catch((error) => {
      if (!(error instanceof GitError)) throw error;
    });
    if (bytes && bytes.length > MAX_BYTES)
      throw new UsageError(`${place} is over 3 MB, which is the limit. Shorten it.`);
    if (bytes) return decodeText(bytes)?.text;
  }
  return undefined;
}

/** The same of a folder as it is on disk. A link is not followed, and a file that the hosts would ignore for its size is too. */
export async function codeownersIn(folder: string): Promise<string | undefined> {
  for (const place of PLACES) {
    const stats = await lstat(join(folder, place)).catch(() => undefined);
    if (stats?.isFile())
      return stats.size > MAX_BYTES ? undefined : decodeText(await readFile(join(folder, place)))?.text;
  }
  return undefined;
}

/** The owners of a path from the repository's root: those of the last line that matches, in each of GitLab's sections. */
export function ownersMatcher(codeowners: string): (path: string) => string[] {
  let section = { name: '', owners: [] as string[] };
  const rules = splitLines(codeowners).flatMap((written) => {
    const line = written.replace(/(?:^|\s)#.*/, '').trim();
    const [heading, name = ''] = /^\^?\[([^\]]+)\](?:\[\d+\])?(?=\s|$)/.exec(line) ?? [];
    const [pattern, ...owners] = line.slice(heading?.length).match(/(?:\\.|\S)+/g) ?? [];
    if (heading) section = { name: name.toLowerCase(), owners: pattern ? [pattern, ...owners] : [] };
    if (heading || !pattern) return [];
    return { section: section.name, matches: matcherOf(pattern), owners: owners.length > 0 ? owners : section.owners };
  });
  const sections = [...groupBy(rules, (rule) => rule.section).values()];
  return (path) => [...new Set(sections.flatMap((own) => own.findLast(({ matches }) => matches(path))?.owners ?? []))];
}

/** The hosts skip a line that they cannot read, and know no negation. */
function matcherOf(pattern: string): (path: string) => boolean {
  try {
    return globMatcher(pattern.startsWith('!') ? [] : [pattern.replace(/\\([ #])/g, '$1')]);
  } catch (error) {
    if (error instanceof UsageError) return () => false;
    throw error;
  }
}
