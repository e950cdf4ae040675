import { type ActivityContext, noteWriter, planner } from '../../activities/define.ts';
import { planLead, planResearchers } from '../../agents/planning/lead.ts';
import type { Position } from '../../contracts/protocol/run-state.ts';
import { isDone } from '../../record/ledger.ts';
import { lenses } from './lenses.ts';
import { planAuditors, planGaps } from './plan/auditors.ts';
import { planLeads, planPass, planVariants } from './plan/deep.ts';
import { planRechecks } from './plan/rechecks.ts';
import { planSurvey } from './plan/survey.ts';
import { planVerifiers } from './plan/verifiers.ts';
import { mapProgram, surveyOf } from './program-map.ts';
import { scanOnce } from './scan.ts';
import { ownersOf } from './types.ts';

const OUT_OF_BUDGET =
  'The budget is nearly spent, and the audit is not finished. Sum up what is known, say what was not reached, and ask for no action.';

export const auditActivities = {
  async runRules(context: ActivityContext, _: Position) {
    const { models, depth, alerts, baseline } = context.manifest;
    const scope = await context.reader.scope();
    const withModel = models !== null && (scope.files.length > 0 || alerts !== undefined);
    // The index is made meanwhile.
    if (withModel) void context.index();
    await scanOnce({ ...context, scope });
    return { withModel, depth, lenses, hasAlerts: alerts !== undefined, rechecks: Boolean(depth && baseline) };
  },
  planSurvey: planner(planSurvey),
  mapProgram: noteWriter(mapProgram),
  planAuditors: planner(async (planning) =>
    planAuditors(planning, (await scanOnce(planning)).candidates, await surveyOf(planning)),
  ),
  planGaps: planner(planGaps),
  planVerifiers: planner(planVerifiers),
  planRechecks: planner(planRechecks),
  planPass: planner(planPass),
  planVariants: planner(planVariants),
  planLeads: planner(planLeads),
  planInterimLead: planner((planning) =>
    ownersOf(planning.ledger).some(isDone) ? planLead(planning, false, OUT_OF_BUDGET) : [],
  ),
  planResearchers: planner(async (planning) => {
    const survey = await surveyOf(planning);
    return planResearchers(planning).map((task) => ({ ...task, survey }));
  }),
};
