import { activitiesOf } from '../../workflows/activities.ts';
import { definePhases } from '../../workflows/define.ts';
import { fanOut } from '../../workflows/fan-out.ts';
import { actOnRequests } from '../../workflows/lead.ts';
import type { questionActivities } from './activities.ts';

const activities = activitiesOf<typeof questionActivities>();

const ROUNDS = 3;

export const question = definePhases(async (run) => {
  await fanOut(run, 'split', activities.planSplit);
  await fanOut(run, 'research', activities.planInquiries);

  for (let round = 1; round <= ROUNDS; round++) {
    await fanOut(run, 'answer', (position) => activities.planAnswer(position, round < ROUNDS));
    if ((await fanOut(run, 'research', activities.planInquiries)) === 0) break;
  }
  await actOnRequests(run);
});
