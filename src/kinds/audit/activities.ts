import { type ActivityContext, planner } from '../../activities/define.ts';
import { planResearchers } from '../../agents/planning/lead.ts';
import type { Position } from '../../contracts/protocol.ts';
import { planAuditors, planGaps } from './plan/auditors.ts';
import { planVerifiers } from './plan/verifiers.ts';
import { scanOnce } from './scan.ts';

export const auditActivities = {
  async runRules(context: ActivityContext, _: Position) {
    await scanOnce({ ...context, scope: await context.reader.scope() });
    return { withModel: context.manifest.models !== null };
  },
  planAuditors: planner(async (planning) => planAuditors(planning, (await scanOnce(planning)).candidates)),
  planGaps: planner(planGaps),
  planVerifiers: planner(planVerifiers),
  planResearchers: planner(planResearchers),
};
