import type { Review } from '../../../contracts/actions.ts';
import { counted } from '../../../contracts/collections.ts';
import type { Effect } from '../../../effects/effect.ts';

export interface PilotArgs {
  unitsLeft: number;
  review: Review;
}

/** Its only effect is that the run goes on spending. */
export const continueAfterPilot: Effect<PilotArgs, null> = {
  kind: 'continue_after_pilot',
  async preview({ unitsLeft, review }) {
    return { ...review, title: `Migrate the other ${counted(unitsLeft, 'unit')} as the pilot was`, plan: null };
  },
  repeatable: true,
  apply: async () => ({ message: 'The run went on.', data: {} }),
};
