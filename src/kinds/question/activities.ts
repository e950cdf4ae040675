import { planner } from '../../activities/define.ts';
import { planAnswer, planInquiries, planSplit } from './plan.ts';

export const questionActivities = {
  planSplit: planner(planSplit),
  planInquiries: planner(planInquiries),
  planAnswer: planner(planAnswer),
};
