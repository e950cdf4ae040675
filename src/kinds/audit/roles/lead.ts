import { z } from 'zod';
import { lead as anyLead, leadPrompt, RESEARCH_FOLLOW_UPS } from '../../../agents/lead.ts';
import { type Role, whySetAside } from '../../../agents/role.ts';
import { readDigest } from '../../../agents/tools/digest.ts';
import { findSymbol } from '../../../agents/tools/find-symbol.ts';
import { LeadArguments, recordDecision } from '../../../agents/tools/submit-decision.ts';
import { defineTool, listOf, Prose, type ToolContext } from '../../../agents/tools/tool.ts';
import type { LeadTask } from '../../../contracts/agent.ts';
import { Severity } from '../../../contracts/findings.ts';
import type { ToolOutcome } from '../../../contracts/journal.ts';
import type { AuditLeadWork } from '../types.ts';
import { SEVERITIES } from './shared.ts';

const submitAuditDecision = defineTool({
  name: 'submit_decision',
  description: 'Finish this round.',
  args: {
    ...LeadArguments.shape,
    merge: listOf(z.object({ id: z.string(), into: z.string() }), 200).describe(
      'Findings that report one mistake twice',
    ),
    rerate: listOf(z.object({ id: z.string(), severity: Severity, reason: Prose.min(1) }), 200),
    close: listOf(z.object({ id: z.string(), answer: Prose.min(1) }), 200).describe(
      'Open questions that you can answer',
    ),
  },
  async run(
    { merge, rerate, close, ...decision },
    context: ToolContext<LeadTask, AuditLeadWork>,
  ): Promise<ToolOutcome<AuditLeadWork>> {
    const cited = [...(merge ?? []).flatMap(({ id, into }) => [id, into]), ...(rerate ?? []).map(({ id }) => id)];
    const outcome = await recordDecision(decision, context, cited);
    if (!outcome.finished) return outcome;
    const { openQuestions } = await readDigest(context);
    const closed = close?.flatMap(({ id, answer }) =>
      openQuestions.flatMap((open) => (open.id === id ? { id, question: open.question, answer } : [])),
    );
    return { ...outcome, work: { ...outcome.work, merged: merge, rerated: rerate, closed } };
  },
});

export const auditLead: Role<LeadTask, AuditLeadWork> = {
  ...anyLead,
  tools: (context) => [findSymbol, ...anyLead.tools(context)],
  finish: submitAuditDecision,
  remarkOn(id, work) {
    const into = work.merged?.find((merge) => merge.id === id)?.into;
    const rated = work.rerated?.find((each) => each.id === id);
    return (
      whySetAside(id, work) ??
      (into ? `merged it into ${into}` : rated && `rated it ${rated.severity}: ${rated.reason}`)
    );
  },
  system: () =>
    leadPrompt(`${RESEARCH_FOLLOW_UPS}
- Merge two findings only if they report one mistake, and each one's fix also closes the other; a merge keeps every place. Never drop one for being a \
duplicate, or minor. Close the open questions that the results answer.
- Re-rate a finding only if it is plainly out of line: ${SEVERITIES}`),
};
