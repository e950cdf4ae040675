import { CancellationScope, ContinueAsNew } from '@temporalio/workflow';
import { activitiesOf } from '../../../workflows/activities.ts';
import { definePhases } from '../../../workflows/define.ts';
import type { CampaignActivities } from '../activities.ts';
import { Supervisor } from './supervisor.ts';

const activities = activitiesOf<CampaignActivities>();

export const campaign = definePhases(async (run) => {
  const { changesCode } = await run.step('plan', async (position) => {
    const { members, ...plan } = await activities.planCampaign(position);
    run.state.members = members;
    return plan;
  });
  const supervisor = new Supervisor(run, changesCode);
  try {
    await supervisor.supervise();
  } catch (error) {
    if (!(error instanceof ContinueAsNew)) await CancellationScope.nonCancellable(() => supervisor.cancelAll());
    throw error;
  }
});
