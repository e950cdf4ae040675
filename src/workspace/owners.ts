import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { groupBy } from '../contracts/collections.ts';
import { UsageError } from '../contracts/errors.ts';
import { GitError, git } from './git/git.ts';
import { globMatcher } from './globs.ts';
import { conflictIn, decodeText } from './text.ts';

/** In the order in which GitHub, then GitLab and Gitea, look. */
const PLACES = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS', '.gitlab/CODEOWNERS', '.gitea/CODEOWNERS'];
const MAX_BYTES = 3 * 1024 * 1024;
/** `[Name]`, `^[Optional]` or `[Name][2]`, before the section's default owners. */
const HEADING = /^\^?\[([^\]]+)\](?:\[\d+\])?(?=[\s@]|$)/;

interface Rule {
  /** One of GitLab's, or empty. */
  section: string;
  matches(path: string): boolean;
  owners: string[];
  /** `!pattern`: no rule of its section holds for these paths. */
  isExclusion: boolean;
}

/** The text of a commit's CODEOWNERS, if it has one. Throws a UsageError for one that cannot be used. */
export async function readCodeowners(repository: string, commit: string): Promise<string | undefined> {
  for (const place of PLACES) {
    const bytes = await git(['cat-file', 'blob', `${commit}:${place}`], { cwd: repository }).catch((error) => {
      if (!(error instanceof GitError)) throw error;
    });
    if (bytes) return usableText(place, bytes.length, async () => bytes);
  }
  return undefined;
}

/** The same of a folder as it is on disk, following no link. One that cannot be used is only told of. */
export async function codeownersIn(folder: string, notify: (line: string) => void): Promise<string | undefined> {
  for (const place of PLACES) {
    const stats = await lstat(join(folder, place)).catch(() => undefined);
    if (!stats?.isFile()) continue;
    return usableText(place, stats.size, () => readFile(join(folder, place))).catch((error) => {
      if (!(error instanceof UsageError)) throw error;
      notify(`${error.message} This run's findings will have no owners.`);
      return undefined;
    });
  }
  return undefined;
}

async function usableText(place: string, size: number, read: () => Promise<Buffer>): Promise<string> {
  if (size > MAX_BYTES) throw new UsageError(`${place} is over 3 MB, which is the limit. Shorten it.`);
  const text = decodeText(await read())?.text;
  if (text === undefined) throw new UsageError(`${place} is not text. Save it in UTF-8.`);
  const conflict = conflictIn(place, text);
  if (conflict) throw new UsageError(`${conflict}.`);
  return text;
}

/** The owners of a path from the repository's root: those of the last line that matches, in each of GitLab's sections. */
export function ownersMatcher(codeowners: string): (path: string) => string[] {
  const sections = [...groupBy(rulesIn(codeowners), ({ section }) => section).values()];
  return (path) => [...new Set(sections.flatMap((rules) => ownersBy(rules, path)))];
}

function ownersBy(rules: Rule[], path: string): string[] {
  if (rules.some(({ isExclusion, matches }) => isExclusion && matches(path))) return [];
  return rules.findLast(({ matches }) => matches(path))?.owners ?? [];
}

function* rulesIn(codeowners: string): Generator<Rule> {
  let section = '';
  let defaultOwners: string[] = [];
  for (const written of codeowners.split(/[\r\n]+/)) {
    const line = written.replace(/(?:^|\s)#.*/, '').trim();
    const [heading, name = ''] = HEADING.exec(line) ?? [];
    const [, bang = '', pattern = ''] = /^(!?)((?:\\.|\S)*)/.exec(line) ?? [];
    const owners = line.slice((heading ?? bang + pattern).length).match(/[^\s,]+/g);
    if (heading) [section, defaultOwners] = [name.toLowerCase(), owners ?? []];
    // GitHub skips a line with `!`, and only a section shows that the file is GitLab's.
    else if (pattern && (!bang || section))
      yield { section, matches: matcherOf(pattern), owners: owners ?? defaultOwners, isExclusion: bang !== '' };
  }
}

/** The hosts skip a line that they cannot read. */
function matcherOf(pattern: string): (path: string) => boolean {
  try {
    return globMatcher([pattern.replace(/\\([ #])/g, '$1')]);
  } catch (error) {
    if (error instanceof UsageError) return () => false;
    throw error;
  }
}
