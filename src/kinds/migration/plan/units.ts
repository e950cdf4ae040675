import { stringify } from 'yaml';
import type { RunContext } from '../../../agents/run-context.ts';
import { chunks, groupBy } from '../../../contracts/collections.ts';
import { NothingToDo, UsageError } from '../../../contracts/errors.ts';
import type { RunRequest } from '../../../contracts/manifest.ts';
import type { SnapshotFile } from '../../../contracts/snapshot.ts';
import { planScope, type Scope } from '../../../plan/scope.ts';
import type { RunRecord } from '../../../record/record.ts';
import { putArtifact } from '../../../store/artifacts.ts';
import { renamedPath } from '../../../workspace/editing/rename.ts';
import { globMatcher } from '../../../workspace/globs.ts';
import { firstMatches } from '../../../workspace/rules/first-matches.ts';
import { regexOf } from '../../../workspace/rules/matchers.ts';
import { nameForRules, type Source } from '../../../workspace/source.ts';
import { locate } from '../fixes/locate.ts';
import { provesFixes } from '../fixes/tries.ts';
import { type MigrationPlaybook, migrationOf, viewFor } from '../playbook.ts';
import type { Plan, PlanFields } from '../types.ts';
import { planForGoal } from './goal.ts';
import { orderUnits } from './order.ts';
import { playbookOf, withFields } from './plan.ts';

/** The plan that takes no model. The launch makes it; the workflow does only for a run whose manifest has none. */
export async function firstPlan(context: RunContext, scope: Scope): Promise<Plan> {
  const { mends } = context.manifest.request;
  if (mends?.hasOutcomes) {
    const located = await Promise.all(mends.findings.map((finding) => locate(context.source, finding)));
    const flawed = new Set(located.flatMap(({ paths }) => paths));
    if (provesFixes(context.manifest)) return { type: 'plan', units: [...flawed].sort().map((path) => [path]) };
    return planWith(context, { files: scope.files.filter(({ path }) => flawed.has(path)), excluded: [] });
  }
  const paths = scope.files.map(({ path }) => path);
  return planWith(context, scope, migrationOf(context.manifest).planned && (await planForGoal(context, paths)));
}

/** The units, in order, that follow from the playbook with these fields. */
export async function planWith(context: RunContext, scope: Scope, fields?: PlanFields): Promise<Plan> {
  const { manifest, source, store } = context;
  const playbook = withFields(migrationOf(manifest), fields);
  const units = await planMigrationUnits(source, scope.files, playbook, manifest.request);
  if (units.length === 0) {
    throw new NothingToDo(
      `No file in ${manifest.request.path} matches the playbook's \`select\`, so there is nothing to migrate.`,
      'Check the path and the playbook.',
    );
  }
  const byDefault = scope.excluded.filter(({ cause }) => cause === 'by default');
  const leftOut = byDefault.flatMap(({ path }) => source.file(path) ?? []);
  const wanted = await seemToNeedIt(source, filesOf(leftOut, playbook), playbook);
  return {
    type: 'plan',
    ...orderUnits(units, playbook.order, units.length > 1 ? await context.index() : undefined),
    passedOver: byDefault.flatMap(({ path, reason }) => (wanted.has(path) ? `${path} (${reason})` : [])),
    fields,
    saved: fields && (await putArtifact(store, asYaml(playbook, manifest.request))),
  };
}

/** A playbook that gives the same units with no flags. */
function asYaml({ planned: _, ...playbook }: MigrationPlaybook, { include, exclude }: RunRequest): string {
  const { kind, name, goal, setup, test, files = include, ...rest } = playbook;
  const all = { kind, name, goal, setup, test, files, ...rest, exclude: [...rest.exclude, ...exclude] };
  const withoutEmpty = (_key: unknown, value: unknown) =>
    typeof value === 'object' && Object.values(value ?? {}).flat().length === 0 ? undefined : value;
  return stringify(all, withoutEmpty, { lineWidth: 0, aliasDuplicateObjects: false });
}

function filesOf(files: readonly SnapshotFile[], playbook: MigrationPlaybook): string[] {
  const [isWanted, isUnwanted] = [globMatcher(playbook.files ?? ['**']), globMatcher(playbook.exclude)];
  const matches = (file: SnapshotFile, test: (name: string) => boolean) => test(file.path) || test(nameForRules(file));
  return files.filter((file) => matches(file, isWanted) && !matches(file, isUnwanted)).map(({ path }) => path);
}

/** Where the playbook gives no way to tell, all do. */
async function seemToNeedIt(source: Source, paths: string[], playbook: MigrationPlaybook): Promise<Set<string>> {
  const { select, done } = playbook;
  const signs = select === undefined ? done.absent : [select];
  const matches = await Promise.all(
    signs.map((regex) => firstMatches(source, regexOf({ regex }), paths, viewFor(playbook))),
  );
  const unread = paths.filter((path) => source.file(path)?.unreadable);
  return new Set(signs.length === 0 ? paths : [...matches.flatMap((found) => [...found.keys()]), ...unread]);
}

/** The files that change together, each list in path order. */
export async function planMigrationUnits(
  source: Source,
  files: readonly SnapshotFile[],
  playbook: MigrationPlaybook,
  { unitFiles }: RunRequest,
): Promise<string[][]> {
  const paths = files.map((file) => file.path);
  const { select, groups } = playbook;
  const candidates = filesOf(files, playbook);
  const selected = new Set(
    select === undefined
      ? candidates
      : (await firstMatches(source, regexOf({ regex: select }), candidates, viewFor(playbook))).keys(),
  );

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

/** Those of `files`, which a later commit has brought, that need the migration. */
export async function selectedAmong(record: RunRecord, source: Source, files: SnapshotFile[]): Promise<string[]> {
  const { request } = record.manifest;
  const playbook = { ...playbookOf(record), rename: [] };
  return (await planMigrationUnits(source, planScope(files, request).files, playbook, request)).flat();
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
