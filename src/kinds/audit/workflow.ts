import { activitiesOf } from '../../workflows/activities.ts';
import { definePhases } from '../../workflows/define.ts';
import { fanOut } from '../../workflows/fan-out.ts';
import { actOnRequests, consultLead } from '../../workflows/lead.ts';
import type { auditActivities } from './activities.ts';

const activities = activitiesOf<typeof auditActivities>();

/** The first is for every gap. The others only split again what still did not fit the model's window. */
const GAP_ROUNDS = 5;
const LEAD_ROUNDS = 3;

export const audit = definePhases(async (run) => {
  const { withModel } = await run.step('rules', activities.runRules);
  if (!withModel) return;

  await fanOut(run, 'audit', activities.planAuditors);
  for (let round = 1; round <= GAP_ROUNDS; round++) {
    if ((await fanOut(run, 'gaps', activities.planGaps)) === 0) break;
  }

  for (let round = 1; round <= LEAD_ROUNDS; round++) {
    while ((await fanOut(run, 'verify', activities.planVerifiers)) > 0);
    await consultLead(run, round < LEAD_ROUNDS);
    if ((await fanOut(run, 'follow-up', activities.planResearchers)) === 0) break;
  }
  await actOnRequests(run);
});
