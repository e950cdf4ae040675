import { z } from 'zod';
import { Citations, CORRECTIONS, checkCitations } from '../../../agents/tools/citations.ts';
import { ClaimedCwe } from '../../../agents/tools/claims.ts';
import { defineTool, listOf, Prose, type ToolContext, toolError } from '../../../agents/tools/tool.ts';
import type { Task } from '../../../contracts/agent.ts';
import { Severity, Verdict } from '../../../contracts/findings.ts';
import type { RecheckerTask, VerifierTask, VerifierWork } from '../types.ts';

type Judging = Task & Pick<VerifierTask, 'findings' | 'alike'> & Partial<Pick<RecheckerTask, 'gone'>>;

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
    // An alert or an earlier finding is refuted only by a quote, unless its file is gone.
    const needsGuard = (id: string) =>
      task.gone
        ? !task.gone[id]?.some(({ path, role }) => role === 'anchor' && !source.file(path))
        : manifest.alerts !== undefined;
    for (const { id, verdict, reason, evidence: citations, sameAs, ...more } of given) {
      if (!ids.includes(id)) continue;
      const { evidence, problems } = await checkCitations(source, citations);
      const lacksGuard = verdict === 'refuted' && !citations?.length && needsGuard(id);
      if (!lacksGuard && problems.length === 0) {
        const twin = comparable.find((other) => other === sameAs && other !== id);
        verdicts[id] = { verdict, reason, evidence, by: task.agent, ...more, sameAs: twin };
      } else if (isLastChance) {
        const doubt = lacksGuard
          ? `The verifier would refute it, but quoted nothing that prevents it: ${reason}`
          : `The verifier's verdict (${verdict}) rested on evidence that did not hold: ${problems.join(', ')}.`;
        verdicts[id] = { verdict: 'unsure', reason: doubt, evidence, by: task.agent };
      } else {
        faults.set(id, lacksGuard ? 'quote the code that prevents it, or say unsure' : problems.join(', '));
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
