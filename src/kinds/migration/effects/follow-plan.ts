import type { Review } from '../../../contracts/actions.ts';
import { counted } from '../../../contracts/collections.ts';
import type { Effect } from '../../../effects/effect.ts';

export interface PlanArgs {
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
