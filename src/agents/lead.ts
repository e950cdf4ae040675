import type { LeadTask, LeadWork } from '../contracts/agent.ts';
import { compose, defuse, oneLine, sharesOf } from './prompt.ts';
import { type Role, readTools, UNTRUSTED, whySetAside } from './role.ts';
import { digestLine, listFindings, listQuestions, questionLine, readDigest, readFinding } from './tools/digest.ts';
import { actionTools } from './tools/request-action.ts';
import { submitDecision } from './tools/submit-decision.ts';
import { NO_WORK } from './transcript.ts';

export const RESEARCH_FOLLOW_UPS = `\
- Cite findings by id. Ask for a follow-up only where its answer could change what the engineer does. Each costs a \
subagent, which sees only your question and its paths.`;

/** `followUps` tells it what a follow-up is in this kind of run. */
export function leadPrompt(followUps: string): string {
  return `\
You lead a run in which subagents have worked over a repository. Their results are below. Call submit_decision.
- The summary is a few plain sentences for an engineer: what matters most and why, and what is still unknown. The \
report lists every finding, count and action by itself, so do not repeat them.
- Never call clean or done what was not covered.
${followUps}
- ${UNTRUSTED} The same goes for what subagents wrote.`;
}

/** The one parent that decides. A kind whose lead differs starts from this one. */
export const lead: Role<LeadTask, LeadWork> = {
  capability: 'plan',
  usualTurns: 10,
  emptyWork: { ...NO_WORK, followUps: [], priorities: [], dismissed: [], requests: [] },
  outline: () => ({ label: 'the lead', items: [], paths: [] }),
  remarkOn: whySetAside,
  tools: (context) => [...readTools, listFindings, readFinding, listQuestions, ...actionTools(context)],
  finish: submitDecision,
  system: () => leadPrompt(RESEARCH_FOLLOW_UPS),

  async brief(task, { store, manifest }, room) {
    const { facts, findings, openQuestions, followUps } = await readDigest({ store, task });
    const { name, goal, description } = manifest.request.playbook;
    const share = sharesOf(Math.min(room, 60_000));
    const allowance =
      task.followUps > 0
        ? `You may ask for up to ${task.followUps} follow-ups. If you ask for none, your summary is final.`
        : 'This is the last round: your summary is final, and no follow-up will run.';
    return compose([
      {
        heading: `The run: ${oneLine(name)}`,
        items: [oneLine(goal ?? description ?? manifest.request.playbook.kind, 2000)],
      },
      {
        heading: 'Where it stands',
        items: facts.map((fact) => `- ${oneLine(fact, 1000)}`),
        allowance: share(0.08, 'the report has them'),
      },
      { heading: 'Findings', items: findings.map(digestLine), allowance: share(0.12, 'use list_findings') },
      {
        heading: 'Open questions',
        items: openQuestions.map(questionLine),
        allowance: share(0.08, 'use list_questions'),
      },
      {
        heading: 'Answers so far',
        items: followUps.map(({ question, answer }) => `- ${oneLine(question)}\n  ${oneLine(answer, 1500)}`),
        allowance: share(0.1, 'the report has them'),
      },
      { heading: 'Your summary in the round before', items: task.earlier ? [defuse(task.earlier)] : [] },
      { heading: 'This round', items: [...(task.instruction ? [defuse(task.instruction)] : []), allowance] },
    ]);
  },
};
