import type { Planning } from '../../agents/planning/assign.ts';
import { planLead, planResearchers } from '../../agents/planning/lead.ts';
import type { LeadTask, ResearcherTask } from '../../contracts/agent.ts';
import { panelistsOf } from '../../contracts/manifest.ts';
import { isDone, researchersOf, researchOf } from '../../record/ledger.ts';
import { researchState } from './assess.ts';
import type { AnswerTask, InquiryTask } from './types.ts';

const MAX_QUERIES_PASSED_ON = 30;

/** Only two of the modes have the lead divide the work. */
export async function planSplit(planning: Planning): Promise<AnswerTask[]> {
  const mode = planning.manifest.corpus?.mode;
  if ((mode !== 'subagents' && mode !== 'hypotheses') || researchOf(planning.ledger).length > 0) return [];
  return (await planLead(planning, true)).map((task) => ({ ...task, inquiry: 'split' }));
}

/** What the lead has asked for, what an earlier epoch left undone, or else the question itself. */
export function planInquiries(planning: Planning): ResearcherTask[] {
  const { manifest, ledger, epoch } = planning;
  const asked = researchOf(ledger);
  const tried = researchState(ledger).queries.slice(-MAX_QUERIES_PASSED_ON);
  const wanted = planResearchers(planning).map((task): InquiryTask => ({ ...task, inquiry: true, tried }));
  if (asked.length > 0)
    return [...asked.filter((entry) => !isDone(entry) && entry.batch.epoch < epoch).map(({ task }) => task), ...wanted];
  if (wanted.length > 0) return wanted;

  const whole: InquiryTask = {
    role: 'researcher',
    inquiry: true,
    question: manifest.request.playbook.goal ?? '',
    spans: [],
  };
  return manifest.corpus?.mode === 'panel'
    ? panelistsOf(manifest).map((panelist) => ({ ...whole, panelist }))
    : [whole];
}

/** With no researcher's answer there is nothing to answer from, and the lead could only make one up. */
export async function planAnswer(planning: Planning, mayFollowUp: boolean): Promise<LeadTask[]> {
  if (!researchersOf(planning.ledger).some(isDone)) return [];
  return planLead(planning, mayFollowUp);
}
