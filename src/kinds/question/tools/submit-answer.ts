import { z } from 'zod';
import { readDigest } from '../../../agents/tools/digest.ts';
import { FollowUp } from '../../../agents/tools/submit-decision.ts';
import { defineTool, listOf, Prose, type ToolContext, toolError } from '../../../agents/tools/tool.ts';
import { AnswerClaim } from '../../../contracts/question.ts';
import { FINDING_ID } from '../../../findings/identity.ts';
import type { AnswerTask, AnswerWork } from '../types.ts';

const Claim = z.object({
  text: Prose.min(1),
  kind: AnswerClaim.shape.kind,
  basis: listOf(z.string(), 20).describe('Ids of notes'),
  stance: AnswerClaim.shape.stance.describe('Only where a panel answered'),
});

export const submitAnswer = defineTool({
  name: 'submit_decision',
  description: 'Finish this round.',
  args: {
    summary: Prose.min(1),
    answered: z.boolean().optional(),
    claims: listOf(Claim, 100),
    followUps: listOf(
      FollowUp.extend({ gap: Prose.optional().describe('What is missing, unless it settles a listed gap') }),
      100,
    ),
  },
  async run({ summary, answered, claims = [], followUps = [] }, context: ToolContext<AnswerTask, AnswerWork>) {
    const { findings, openQuestions } = await readDigest(context);
    const notes = new Map(findings.map((note) => [note.id, note.evidence]));
    const cited = [...(summary.match(FINDING_ID) ?? []), ...claims.flatMap(({ basis = [] }) => basis)];
    const isGap = (id: string) => openQuestions.some((question) => question.id === id);
    const aimless =
      context.task.inquiry === 'split' ? [] : followUps.filter(({ gap, settles = [] }) => !gap && !settles.some(isGap));
    const problems = [
      ...[...new Set(cited)].filter((id) => !notes.has(id)).map((id) => `no note has the id ${id}`),
      ...claims
        .filter(({ kind, basis }) => kind === 'fact' && !basis?.length)
        .map(({ text }) => `the fact "${text}" has no basis`),
      // Told once. After that the answer stands, without such follow-ups.
      ...(context.uses === 0 ? aimless.map(({ question }) => `the follow-up "${question}" names no gap`) : []),
    ];
    if (problems.length > 0)
      return toolError(
        'unfounded',
        problems.join('; '),
        'Call submit_decision again. A claim with no note behind it is an inference.',
      );

    const work = {
      summary,
      answer: {
        answered,
        claims: claims.map(({ basis = [], ...claim }) => ({
          ...claim,
          evidence: basis.flatMap((id) => notes.get(id) ?? []),
        })),
      },
      followUps: followUps
        .filter((followUp) => !aimless.includes(followUp))
        .map(({ question, paths = [], settles = [] }) => ({ question, paths, settles })),
    };
    return { output: 'Accepted.', work, finished: true };
  },
});
