import { countBy, groupBy, someOf } from '../contracts/collections.ts';
import { NothingToDo, UsageError } from '../contracts/errors.ts';
import type { RunRequest } from '../contracts/manifest.ts';
import type { FileCoverage } from '../contracts/report.ts';
import type { SnapshotFile } from '../contracts/snapshot.ts';
import { Mode } from '../workspace/git/objects.ts';
import { globMatcher } from '../workspace/globs.ts';
import { isSourceName } from '../workspace/rules/languages.ts';
import { ASSET, NESTED, SUBMODULE, TOO_LARGE } from '../workspace/snapshot/classify.ts';
import { nameForRules } from '../workspace/source.ts';

const TEXT_NAME = /\.(?:sql|html?|ya?ml|json|xml|toml|ini|conf|env|properties)$/i;

/** Every file of a snapshot is in exactly one of the two. */
export interface Scope {
  files: SnapshotFile[];
  excluded: Exclusion[];
}

export interface Exclusion extends FileCoverage {
  /**
   * `chosen`: by the user or the playbook. `not source`: plainly. `by default`: text that is taken for others' or a
   * tool's. `elsewhere`: another repository's. `gap`: it may be source, is wanted, and could not be read.
   */
  cause: 'chosen' | 'not source' | 'by default' | 'elsewhere' | 'gap';
}

/** The one place that decides why a file is left out. */
export function planScope(files: readonly SnapshotFile[], request: RunRequest): Scope {
  const reasonToExclude = exclusions(files, request);
  const scope: Scope = { files: [], excluded: [] };
  for (const file of files) {
    const [cause, reason] = reasonToExclude(file) ?? [];
    if (cause && reason)
      scope.excluded.push({ path: file.path, status: cause === 'gap' ? 'failed' : 'excluded', reason, cause });
    else scope.files.push(file);
  }
  return scope;
}

function exclusions(
  files: readonly SnapshotFile[],
  { playbook, include, exclude, since, mends }: RunRequest,
): (file: SnapshotFile) => [Exclusion['cause'], reason: string] | undefined {
  const isExcluded = globMatcher(exclude);
  const isIncluded = include.length > 0 ? globMatcher(include) : () => true;
  const playbookExcludes = globMatcher(playbook.exclude);
  const playbookIncludes = playbook.files ? globMatcher(playbook.files) : () => true;
  const isAskedFor = globMatcher([...include, ...(playbook.files ?? [])].filter((glob) => isAllForeign(glob, files)));
  const changed = new Set(since?.paths);
  const flawed = new Set(mends?.findings.map(({ evidence }) => evidence[0]?.path));
  return (file) => {
    const { path, unreadable, maybeSource, foreign, lines } = file;
    const isRepository = unreadable === SUBMODULE || unreadable === NESTED;
    // What could not be listed may hold files that a glob asks for.
    const isFolder = isRepository || file.mode === Mode.folder;
    const matches = (test: (name: string) => boolean) => test(path) || test(nameForRules(file));
    if (since && !changed.has(path)) return ['chosen', `unchanged since ${since.ref}`];
    if (mends && !mends.hasOutcomes && !flawed.has(path)) return ['chosen', `no confirmed finding in ${mends.run}`];
    if (isExcluded(path)) return ['chosen', 'matches --exclude'];
    if (!matches(isIncluded)) return ['chosen', 'outside --include'];
    if (matches(playbookExcludes)) return ['chosen', 'excluded by the playbook'];
    if (unreadable && !maybeSource) return [isRepository ? 'elsewhere' : 'not source', unreadable];
    if (!isFolder && !matches(playbookIncludes)) return ['chosen', "outside the playbook's files"];
    if (foreign && !isAskedFor(path)) return ['by default', foreign];
    if (unreadable) return ['gap', unreadable];
    return lines === 0 ? ['not source', 'empty'] : undefined;
  };
}

/** What a reader must be told about the files that were left out, or are not whole. */
export function scopeRemarks({ files, excluded }: Scope): { gaps: string[]; notices: string[] } {
  const withCause = (wanted: Exclusion['cause']) => excluded.filter(({ cause }) => cause === wanted);
  const say = (paths: string[], sentence: string) => (paths.length > 0 ? [`${sentence}: ${someOf(paths)}.`] : []);
  const withReason = ({ path, reason }: Exclusion) => `${path} (${reason})`;
  const setAside = withCause('by default').filter(({ reason }) => reason !== 'lock file');
  const unread = withCause('not source').filter(({ path, reason }) =>
    reason === TOO_LARGE ? !ASSET.test(path) : reason === 'binary' && TEXT_NAME.test(path),
  );
  const cut = files.filter(({ cutLines }) => cutLines).map(({ path }) => path);
  return {
    gaps: [
      ...say(withCause('gap').map(withReason), 'Source that could not be read, unless --exclude should leave it out'),
      ...say(
        cut.filter(isSourceName),
        'Source with lines of over 20,000 characters, of which only the start was shown',
      ),
    ],
    notices: [
      ...say(withCause('elsewhere').map(withReason), 'Other repositories, which need runs of their own'),
      ...[...groupBy(setAside, ({ reason }) => reason)].flatMap(([reason, group]) =>
        say(
          group.map(({ path }) => path),
          `Set aside (${reason}), unless --include names them`,
        ),
      ),
      ...say(unread.map(withReason), 'Not read, and taken for data'),
      ...say(
        cut.filter((path) => !isSourceName(path)),
        'Data with lines of over 20,000 characters, of which only the start was shown',
      ),
    ],
  };
}

/** A glob that matches nothing but vendored or generated files can only be meant for them. */
function isAllForeign(glob: string, files: readonly SnapshotFile[]): boolean {
  const matches = globMatcher([glob]);
  return !files.some((file) => !file.foreign && !file.unreadable && matches(file.path));
}

/** An empty scope must not pass for a clean one. */
export function requireFiles(scope: Scope, { path }: RunRequest): void {
  if (scope.files.length > 0) return;
  if (scope.excluded.length === 0)
    throw new UsageError(`${path} holds no files. Name a folder that holds source code.`);
  const reasons = countBy(scope.excluded, (file) => file.reason).map(([reason, count]) => `${count} ${reason}`);
  throw new NothingToDo(
    `No file in ${path} is in scope (${reasons.join(', ')}).`,
    "Check --include, --exclude and the playbook's `files`; globs are relative to that path.",
  );
}

export function coverageOfExcluded({ excluded }: Scope): FileCoverage[] {
  return excluded.map(({ cause: _, ...file }) => file);
}
