import { z } from 'zod';
import type { LeadTask, LeadWork } from '../../contracts/agent.ts';
import type { ToolOutcome } from '../../contracts/journal.ts';
import { FINDING_ID, idsOf } from '../../findings/identity.ts';
import { readDigest } from './digest.ts';
import { Path } from './read-file.ts';
import { defineTool, listOf, Prose, type ToolContext, toolError } from './tool.ts';

export const FollowUp = z.object({
  question: Prose.min(1),
  paths: listOf(Path, 50),
  settles: listOf(z.string(), 50).describe('Ids of the open questions that it takes up'),
});

export const LeadArguments = z.object({
  summary: Prose.min(1).describe('For the person who launched the run'),
  followUps: listOf(FollowUp, 100).describe('Each goes to a fresh subagent, which starts from these files'),
  priorities: listOf(z.string(), 10).describe('Ids of up to 10 findings to fix first'),
  drop: listOf(z.object({ id: z.string(), reason: Prose.min(1) }), 50).describe(
    'Findings to leave out. The report shows the reason',
  ),
});

export const submitDecision = defineTool({
  name: 'submit_decision',
  description: 'Finish this round.',
  args: LeadArguments.shape,
  run: recordDecision,
});

/** `alsoCited` are the findings that a kind's own arguments name. */
export async function recordDecision(
  { summary, followUps = [], priorities = [], drop = [] }: z.output<typeof LeadArguments>,
  context: ToolContext<LeadTask, LeadWork>,
  alsoCited: string[] = [],
): Promise<ToolOutcome<LeadWork>> {
  const known = new Set((await readDigest(context)).findings.flatMap(idsOf));
  // The lead of a fix is told of an audit's findings, and may name those.
  const mended = new Set(context.manifest.request.mends?.findings.map(({ id }) => id));
  const named = [...(summary.match(FINDING_ID) ?? []), ...priorities].filter((id) => !mended.has(id));
  const cited = [...named, ...drop.map(({ id }) => id), ...alsoCited];
  const unknown = [...new Set(cited.filter((id) => !known.has(id)))];
  if (unknown.length > 0) {
    const message = `No finding has the id ${unknown.join(' or ')}.`;
    return toolError('no_such_finding', message, 'Call submit_decision again, citing only ids that you were shown.');
  }
  // Follow-ups beyond the allowance are kept all the same: the report lists them as open questions.
  const asked = followUps.map(({ question, paths = [], settles = [] }) => ({ question, paths, settles }));
  return { output: 'Accepted.', work: { summary, followUps: asked, priorities, dismissed: drop }, finished: true };
}
