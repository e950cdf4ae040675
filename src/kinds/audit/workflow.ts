import { activitiesOf } from '../../workflows/activities.ts';
import { definePhases } from '../../workflows/define.ts';
import { fanOut } from '../../workflows/fan-out.ts';
import type { Pacing, SidePlan } from '../../workflows/lanes.ts';
import { actOnRequests, consultLead } from '../../workflows/lead.ts';
import type { auditActivities } from './activities.ts';
import type { VerifyingStage } from './plan/verifiers.ts';

const activities = activitiesOf<typeof auditActivities>();

/** The first is for every gap. The others only split again what still did not fit the model's window. */
const GAP_ROUNDS = 5;
const LEAD_ROUNDS = 3;
/** The shares of a budget that are kept back. */
const FOR_VERIFIERS = 0.08;
const FOR_THE_LEAD = 0.04;

const verifying = (stage: VerifyingStage): SidePlan => ({
  phase: 'verify',
  plan: (position) => activities.planVerifiers(position, stage),
  leaves: FOR_THE_LEAD,
});

/** Findings are verified as they arrive. A budget that runs out still buys their verdicts, and a summary. */
const PACING: Pacing = {
  leaves: FOR_VERIFIERS + FOR_THE_LEAD,
  onFindings: verifying('early'),
  whenShort: [verifying('short'), { phase: 'lead', plan: activities.planInterimLead, leaves: 0 }],
};

export const audit = definePhases(async (run) => {
  // A run that Muster 0.1 launched has no depth, and so keeps the steps that its history holds.
  const { withModel, depth, lenses, hasAlerts, rechecks } = await run.step('rules', activities.runRules);
  if (!withModel) return;
  const read = (phase: string, plan: SidePlan['plan']) => fanOut(run, phase, plan, depth && PACING);
  async function verify() {
    while ((await fanOut(run, 'verify', activities.planVerifiers, depth && { ...PACING, leaves: FOR_THE_LEAD })) > 0);
  }
  const recheck = async () => rechecks && (await fanOut(run, 'recheck', activities.planRechecks));

  if (hasAlerts) {
    await verify();
    await recheck();
    await consultLead(run, false);
    return actOnRequests(run);
  }
  if (depth && depth !== 'quick') while ((await fanOut(run, 'survey', activities.planSurvey)) > 0);
  if (depth) await run.note('audit', activities.mapProgram);
  await read('audit', activities.planAuditors);
  for (let round = 1; round <= GAP_ROUNDS; round++) {
    if ((await read('gaps', activities.planGaps)) === 0) break;
  }
  if (depth === 'deep') {
    for (const lens of lenses) {
      await verify();
      await read(lens, (position) => activities.planPass(position, lens));
    }
    await verify();
    await read('leads', activities.planLeads);
    await verify();
    await read('variants', activities.planVariants);
  }
  for (let round = 1; round <= LEAD_ROUNDS; round++) {
    await verify();
    await recheck();
    await consultLead(run, round < LEAD_ROUNDS);
    if ((await fanOut(run, 'follow-up', activities.planResearchers)) === 0) break;
  }
  await actOnRequests(run);
});
