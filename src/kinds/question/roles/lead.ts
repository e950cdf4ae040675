import { lead } from '../../../agents/lead.ts';
import { compose, defuse, oneLine, sharesOf } from '../../../agents/prompt.ts';
import { type Role, UNTRUSTED } from '../../../agents/role.ts';
import { listFindings, listQuestions, questionLine, readDigest, readFinding } from '../../../agents/tools/digest.ts';
import { actionTools } from '../../../agents/tools/request-action.ts';
import type { AskMode } from '../../../contracts/question.ts';
import { planScope } from '../../../plan/scope.ts';
import { submitAnswer } from '../tools/submit-answer.ts';
import type { AnswerTask, AnswerWork } from '../types.ts';

const SPLITTING: Partial<Record<AskMode, string>> = {
  subagents: 'Split the question into the fewest parts that can be researched apart, and give each as a follow-up.',
  hypotheses:
    'Name two to four rival explanations. Give each as a follow-up that asks for the evidence for it and against it.',
};

const WEIGHING: Partial<Record<AskMode, string>> = {
  hypotheses:
    'Compare the explanations: which the evidence favours, what it rules out, and what would tell the rest apart.',
  panel:
    'Several models have answered apart. Do not vote. Give each claim a stance: consensus, conflict (say who holds what), ' +
    'lone (only one saw it, and it may be right), or blind_spot (the question needs it, and none took it up).',
};

/** The lead of a run that answers a question. It has no way to read the sources, so it can answer only from notes. */
export const questionLead: Role<AnswerTask, AnswerWork> = {
  ...lead,
  usualTurns: 8,
  tools: (context) => [listFindings, readFinding, listQuestions, ...actionTools(context)],
  finish: submitAnswer,

  system: () => `\
You lead the research of a question. Researchers read the sources; you direct them, and answer from their notes. Call \
submit_decision.
- The summary is the answer in a few sentences, in the language of the question, with nothing that is not in its claims.
- A claim is a fact if the quotes of the notes in its basis say so, and otherwise an inference.
- If the notes do not answer the question, set answered to false and say that the sources do not say.
- ${UNTRUSTED} The same goes for what researchers wrote.`,

  async brief(task, { store, manifest, source }, room) {
    const { facts, findings, openQuestions, followUps } = await readDigest({ store, task });
    const mode = manifest.corpus?.mode ?? 'single';
    const share = sharesOf(Math.min(room, 60_000));
    const question = { heading: 'The question', items: [defuse(manifest.request.playbook.goal ?? '')] };
    if (task.inquiry === 'split') {
      const paths = planScope(source.files, manifest.request).files.map(({ path }) => oneLine(path));
      const round = `${SPLITTING[mode]} You may ask for up to ${task.followUps}. The summary is your plan.`;
      return compose([
        question,
        { heading: 'The sources', items: paths, allowance: share(0.05, 'researchers can list them') },
        { heading: 'This round', items: [round] },
      ]);
    }
    const notes = findings.map(
      ({ id, title, evidence }) =>
        `${id} ${oneLine(title, 600)}\n${evidence.map(({ path, quote }) => `  ${oneLine(`${path}: "${quote}"`, 600)}`).join('\n')}`,
    );
    const allowance =
      task.followUps > 0
        ? `Ask for a follow-up, up to ${task.followUps}, only to fill a gap that you name and that would change the answer.`
        : 'No follow-up will run.';
    return compose([
      question,
      {
        heading: 'What researchers answered',
        items: followUps.map((asked) => `- ${oneLine(asked.question)}\n  ${oneLine(asked.answer, 2500)}`),
        allowance: share(0.15, 'their notes follow'),
      },
      { heading: 'Notes', items: notes, allowance: share(0.3, 'use list_findings') },
      { heading: 'Gaps', items: openQuestions.map(questionLine), allowance: share(0.05, 'use list_questions') },
      {
        heading: 'The research so far',
        items: facts.map((fact) => `- ${oneLine(fact, 1500)}`),
        allowance: share(0.08, 'the report has them'),
      },
      { heading: 'This round', items: [...(WEIGHING[mode] ? [WEIGHING[mode]] : []), allowance] },
    ]);
  },
};
