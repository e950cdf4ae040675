import { z } from 'zod';
import { Citations, CORRECTIONS, checkCitations } from '../../../agents/tools/citations.ts';
import { ClaimedCwe } from '../../../agents/tools/claims.ts';
import { defineTool, listOf, Prose, type ToolContext, toolError } from '../../../agents/tools/tool.ts';
import type { Task } from '../../../contracts/agent.ts';
import { Severity, Verdict } from '../../../contracts/findings.ts';
import type { RecheckerTask, VerifierTask, VerifierWork } from '../types.ts';

type Judging = Task & Pick<VerifierTask, 'findings' | 'alike'> & Partial<Pick<RecheckerTask, 'gone'>>;

const NO_GUARD = 'The verifier would refute it, but quoted nothing that prevents it';

export const submitVerdicts = defineTool({
  name: 'submit_verdicts',
  description: 'Finish, with one verdict for each finding. Every quote is checked against the repository.',
  args: {
    verdicts: listOf(
      z.object({
        id: z.string(),
        verdict: Verdict.shape.verdict,
        reason: Prose.min(1),
        evidence: Citations,
        sameAs: z.string().optional(),
        severity: Severity.optional().catch(undefined),
        cwe: ClaimedCwe,
        fix: Prose.optional(),
        reachability: Prose.optional().describe('Only if asked for'),
        impact: Prose.optional().describe('Likewise'),
      }),
      100,
    ),
  },
  async run({ verdicts: given = [] }, { task, source, work, uses, manifest }: ToolContext<Judging, VerifierWork>) {
    const isLastChance = uses >= CORRECTIONS;
    const ids = task.findings.map(({ id }) => id);
    const verdicts = { ...work.verdicts };
    const faults = new Map<string, string>();
    const comparable = [...ids, ...(task.alike ?? []).map(({ id }) => id)];
    for (const { id, verdict, reason, evidence: citations, sameAs, ...more } of given.filter(({ id }) =>
      ids.includes(id),
    )) {
      const { evidence, problems } = await checkCitations(source, citations);
      const twin = comparable.find((other) => other === sameAs && other !== id);
      const isFileGone = task.gone?.[id]?.some(({ path, role }) => role === 'anchor' && !source.file(path));
      const needsGuard = task.gone ? !isFileGone : manifest.alerts !== undefined;
      const lacksGuard = needsGuard && verdict === 'refuted' && !citations?.length;
      if (lacksGuard && !isLastChance) faults.set(id, 'quote the code that prevents it, or say unsure');
      else if (lacksGuard)
        verdicts[id] = { verdict: 'unsure', reason: `${NO_GUARD}: ${reason}`, evidence, by: task.agent };
      else if (problems.length === 0)
        verdicts[id] = { verdict, reason, evidence, by: task.agent, ...more, sameAs: twin };
      else if (!isLastChance) faults.set(id, problems.join(', '));
      else {
        const distrust = `The verifier's verdict (${verdict}) rested on evidence that did not hold: ${problems.join(', ')}.`;
        verdicts[id] = { verdict: 'unsure', reason: distrust, evidence, by: task.agent };
      }
    }

    const open = ids.filter((id) => !verdicts[id]);
    if (open.length === 0) return { output: 'Accepted.', work: { verdicts }, finished: true };
    const message = open.map((id) => `${id}: ${faults.get(id) ?? 'no verdict'}`).join('; ');
    const error = toolError('incomplete', message, 'Call submit_verdicts again for these.', 'the other verdicts');
    const stop = isLastChance
      ? ({ cause: 'no_finish', message: 'the verifier left findings unjudged' } as const)
      : undefined;
    return { ...error, work: { verdicts }, stop };
  },
});
