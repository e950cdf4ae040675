import type { Planning } from '../../../agents/planning/assign.ts';
import type { Proposal, Review } from '../../../contracts/actions.ts';
import { counted } from '../../../contracts/collections.ts';
import type { Effect } from '../../../effects/effect.ts';
import { getArtifact, shortHash } from '../../../store/artifacts.ts';
import { planOf, playbookOf } from '../plan/plan.ts';
import { plannersOf } from '../plan/planner.ts';
import { previewRules } from '../plan/preview.ts';
import { migratorsOf } from '../types.ts';

const MAX_UNITS_SHOWN = 40;

interface PlanArgs {
  units: number;
  files: number;
  review: Review;
}

/** Its only effect is that the run goes on spending. */
export const followPlan: Effect<PlanArgs, null> = {
  kind: 'follow_plan',
  async preview({ units, files, review }) {
    return {
      ...review,
      title: `Migrate ${counted(files, 'file')} in ${counted(units, 'unit')}, as planned`,
      plan: null,
    };
  },
  repeatable: true,
  apply: async () => ({ message: 'The run went on.', data: {} }),
};

export async function proposePlan(planning: Planning): Promise<Proposal<PlanArgs>[]> {
  const { manifest, ledger, store } = planning;
  if (!manifest.request.reviewPlan || migratorsOf(ledger).length > 0) return [];
  const plan = planOf(planning);
  const { units, remarks = [], saved, passedOver = [] } = plan;
  const { review } = await previewRules(planning, playbookOf(planning), units.flat());
  const lines = units.slice(0, MAX_UNITS_SHOWN).map((unit, index) => `${index + 1}. ${unit.join(', ')}`);
  if (units.length > lines.length) lines.push(`And ${counted(units.length - lines.length, 'more unit')}.`);
  const summary = plannersOf(planning).at(-1)?.result?.summary;
  if (summary) review.facts.unshift(['The planner', summary]);
  const wasSentBack = planning.actions.findLast(({ kind }) => kind === 'follow_plan')?.status === 'revised';
  if (wasSentBack && !saved)
    review.warnings.unshift("Your note was not applied: this plan is your playbook's. Edit that.");
  review.warnings.unshift(...remarks, ...passedOver.slice(0, 10).map((file) => `Not in the plan: ${file}`));
  review.text = [saved && (await getArtifact(store, saved)).toString(), `Units, in order:\n${lines.join('\n')}`]
    .filter(Boolean)
    .join('\n');
  return [
    {
      kind: 'follow_plan',
      args: { units: units.length, files: units.flat().length, review },
      subject: shortHash(plan),
    },
  ];
}
