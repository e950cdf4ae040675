import type { RunContext } from '../../../agents/run-context.ts';
import type { Review } from '../../../contracts/actions.ts';
import { counted } from '../../../contracts/collections.ts';
import { applyDelta } from '../../../workspace/editing/delta.ts';
import { hasConditions, unfinishedAmong } from '../conditions.ts';
import type { MigrationPlaybook } from '../playbook.ts';
import { reviewChanges } from '../result/review.ts';
import { applyRules, describeRefusals } from '../units/rules.ts';

const MAX_REFUSALS_NAMED = 10;

/** What the renames and rewrites alone would make of these files, and which would be left to a model. No command is run. */
export async function previewRules(context: RunContext, playbook: MigrationPlaybook, paths: string[]) {
  const { delta, rewritten, refused, nameOf } = await applyRules(context, playbook, {}, paths);
  const changes = applyDelta({}, delta);
  const { diff, facts } = await reviewChanges(context, {}, changes, new Set());
  const unmet = await unfinishedAmong(await context.workspace.draft(changes), paths.map(nameOf), playbook);
  const faulty = new Set([...unmet, ...refused.keys()]);
  const left = faulty.size;
  const conditions = `${counted(paths.length - left, 'file')} would then meet them, and ${left} would take a model`;
  const review: Review = {
    warnings: [...refused.keys()]
      .slice(0, MAX_REFUSALS_NAMED)
      .flatMap((path) => describeRefusals([path], refused) ?? []),
    facts: [
      ...facts.map(([, size]): [string, string] => ['Rules alone', size.replace(/;.*/, '')]),
      ...(hasConditions(playbook) ? [['Conditions', conditions] satisfies [string, string]] : []),
    ],
    diff,
  };
  const isLeft = (name: string) => faulty.has(name) || !(hasConditions(playbook) || rewritten.has(name));
  return { review, unfinished: new Set(paths.filter((path) => isLeft(nameOf(path)))) };
}
