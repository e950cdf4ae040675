import type { RunContext } from '../../../agents/run-context.ts';
import { chunks, groupBy } from '../../../contracts/collections.ts';
import { UsageError } from '../../../contracts/errors.ts';
import type { RunRequest } from '../../../contracts/manifest.ts';
import type { Ref, SnapshotFile } from '../../../contracts/snapshot.ts';
import type { Scope } from '../../../plan/scope.ts';
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { renamedPath } from '../../../workspace/editing/rename.ts';
import { globMatcher } from '../../../workspace/globs.ts';
import { regexOf } from '../../../workspace/rules/matchers.ts';
import { firstMatches } from '../../../workspace/rules/matching.ts';
import type { Source } from '../../../workspace/source.ts';
import { type MigrationPlaybook, migrationOf } from '../playbook.ts';
import type { MigrationNote } from '../types.ts';

export const UNSELECTED = "does not match the playbook's select";

/** Returns the stored note. The launch makes it; the workflow does only for a run whose manifest has none. */
export async function storePlan(
  { manifest, source, store }: Pick<RunContext, 'manifest' | 'source' | 'store'>,
  { files, excluded }: Scope,
): Promise<Ref> {
  const units = await planMigrationUnits(source, files, migrationOf(manifest), manifest.request);
  const byDefault = excluded.filter(({ cause }) => cause === 'by default');
  const wanted = await seemToNeedIt(
    source,
    byDefault.map(({ path }) => path),
    migrationOf(manifest),
  );
  const passedOver = byDefault.flatMap(({ path, reason }) => (wanted.has(path) ? `${path} (${reason})` : []));
  return putJsonArtifact(store, { type: 'plan', units, passedOver } satisfies MigrationNote);
}

/** Where the playbook gives no way to tell, all do. */
async function seemToNeedIt(
  source: Source,
  paths: string[],
  { select, done }: MigrationPlaybook,
): Promise<Set<string>> {
  const signs = select === undefined ? done.absent : [select];
  const matches = await Promise.all(signs.map((regex) => firstMatches(source, regexOf({ regex }), paths)));
  const unread = paths.filter((path) => source.file(path)?.unreadable);
  return new Set(signs.length === 0 ? paths : [...matches.flatMap((found) => [...found.keys()]), ...unread]);
}

/** The files that change together, each list in path order. */
export async function planMigrationUnits(
  source: Source,
  files: readonly SnapshotFile[],
  playbook: MigrationPlaybook,
  { unitFiles, path }: RunRequest,
): Promise<string[][]> {
  const paths = files.map((file) => file.path);
  const { select, groups } = playbook;
  const selected = new Set(
    select === undefined ? paths : (await firstMatches(source, regexOf({ regex: select }), paths)).keys(),
  );
  if (selected.size === 0) {
    throw new UsageError(
      `No file in ${path} matches the playbook's \`select\`, so there is nothing to migrate. Check the path and the playbook.`,
    );
  }

  // A group goes whole if any of it is selected, since its files cannot change apart.
  const grouped = new Set<string>();
  const together = groups.flatMap((globs) => {
    const members = paths.filter(globMatcher(globs)).filter((member) => !grouped.has(member));
    if (!members.some((member) => selected.has(member))) return [];
    for (const member of members) grouped.add(member);
    return [members];
  });
  const alone = chunks(
    [...selected].filter((member) => !grouped.has(member)),
    unitFiles,
  );
  checkRenames(source, [...together, ...alone].flat(), playbook);
  const order = new Map(paths.map((member, index) => [member, index]));
  const placeOf = ([first = '']: string[]) => order.get(first) ?? 0;
  return [...together, ...alone].sort((a, b) => placeOf(a) - placeOf(b));
}

/** Each unit is renamed apart from the others, so only the plan can see that one file would replace another. */
function checkRenames(source: Source, paths: string[], { rename, prepare }: MigrationPlaybook): void {
  for (const [target, [first, second]] of groupBy(paths, (path) => renamedPath(path, rename))) {
    const refuse = (clash: string) =>
      new UsageError(`The playbook would rename ${clash}. Fix its \`rename\` or its \`files\`.`);
    if (second) throw refuse(`both ${first} and ${second} to ${target}`);
    // `prepare` may yet clear the way.
    if (first !== target && source.file(target) && !prepare) throw refuse(`${first} to ${target}, which exists`);
  }
}
