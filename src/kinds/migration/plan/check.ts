import type { RunContext } from '../../../agents/run-context.ts';
import { UsageError } from '../../../contracts/errors.ts';
import { Rewrite } from '../../../contracts/playbook.ts';
import { globProblems, problemsOfRules, regexProblems } from '../../../plan/rule-problems.ts';
import { planScope } from '../../../plan/scope.ts';
import { renamedPath } from '../../../workspace/editing/rename.ts';
import { globMatcher } from '../../../workspace/globs.ts';
import { nameForRules } from '../../../workspace/source.ts';
import { unmetConditions } from '../conditions.ts';
import { describeRewrite } from '../learn/describe.ts';
import { migrationOf } from '../playbook.ts';
import type { PlanFields } from '../types.ts';
import { applyRules } from '../units/rules.ts';
import { orderUnits } from './order.ts';
import { withFields } from './plan.ts';
import { planMigrationUnits } from './units.ts';

/** A model's plan without its unusable parts, and why each was set aside. It has no `fields` if nothing usable is left. */
export async function checkPlan(
  context: RunContext,
  given: PlanFields,
): Promise<{ fields?: PlanFields; remarks: string[] }> {
  const { manifest, source } = context;
  const scope = planScope(source.files, manifest.request).files;
  const remarks: string[] = [];
  const isSound = (what: string, problem: string | false | undefined) => {
    if (problem) remarks.push(`Set aside from the plan: ${what}, since ${problem.replace(/\.$/, '')}.`);
    return !problem;
  };
  const names = scope.flatMap((file) => [file.path, nameForRules(file)]);
  const isGlob = (glob: string) => isSound(glob, globProblems([], [glob])[0]?.message);
  const existing = (globs: string[] = []) =>
    globs.filter(
      (glob) => isGlob(glob) && isSound(glob, !names.some(globMatcher([glob])) && 'no file in scope matches it'),
    );
  const isRegex = (regex: string) => isSound(`/${regex}/`, regexProblems([], { regex })[0]?.message);
  const stage = (own: PlanFields['prepare']) => own && { ...own, files: own.files.filter(isGlob) };

  const rewrites: Rewrite[] = [];
  for (const rewrite of given.rewrites ?? []) {
    const [problem] = Rewrite.safeParse(rewrite).error?.issues ?? (await problemsOfRules([[[], rewrite]]));
    if (isSound(`the rewrite ${describeRewrite(rewrite)}`, problem?.message)) rewrites.push(rewrite);
  }
  const groups = (given.groups ?? []).map(existing).filter((globs) => globs.length > 0);
  // With no `files` and no `select`, the groups are all that the plan names.
  const files =
    given.files || (groups.length > 0 && !given.select) ? [...existing(given.files), ...groups.flat()] : undefined;
  const fields: PlanFields = {
    guidance: given.guidance,
    files: files && [...new Set(files)],
    exclude: (given.exclude ?? []).filter(isGlob),
    select: given.select && isRegex(given.select) ? given.select : undefined,
    groups,
    order: given.order?.map((rule) => ({ files: existing(rule.files), after: existing(rule.after) })),
    prepare: stage(given.prepare),
    rename: (given.rename ?? []).filter((pair) =>
      isSound(
        `renaming ${pair.from}`,
        scope.every(({ path }) => renamedPath(path, [pair]) === path) && 'no file in scope matches it',
      ),
    ),
    rewrites,
    done: { absent: given.done?.absent.filter(isRegex) ?? [], present: given.done?.present.filter(isRegex) ?? [] },
    finish: stage(given.finish),
  };
  if (!fields.files && !fields.select)
    return { remarks: [...remarks, 'The plan names no files, and has no `select`.'] };

  try {
    const playbook = withFields(migrationOf(manifest), fields);
    const units = await planMigrationUnits(source, scope, playbook, manifest.request);
    if (units.length === 0) return { remarks: [...remarks, 'The plan selects no file.'] };
    const { nameOf } = await applyRules(context, playbook, {}, units.flat());
    await unmetConditions(source, units.flat().map(nameOf), playbook);

    return { fields, remarks: [...remarks, ...orderUnits(units, fields.order).remarks] };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { remarks: [...remarks, `The plan cannot be used. ${error.message}`] };
  }
}
