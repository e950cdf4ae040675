import { z } from 'zod';
import { Citations, CORRECTIONS, checkCitations } from '../../../agents/tools/citations.ts';
import { defineTool, listOf, Prose, type ToolContext, toolError } from '../../../agents/tools/tool.ts';
import { uniqueBy } from '../../../contracts/collections.ts';
import type { SurveyorTask, SurveyorWork } from '../types.ts';

const MAX_FACTS = 40;

export const submitSurvey = defineTool({
  name: 'submit_result',
  description: 'Finish. Every quote is checked against the repository.',
  args: {
    summary: Prose.optional().describe('What the program is, who uses it, and what it must protect'),
    facts: listOf(z.object({ fact: Prose.min(1), evidence: Citations }), MAX_FACTS),
  },
  ignored: ['findings', 'dismissed', 'skipped', 'openQuestions', 'lessons'],
  async run({ summary, facts: given = [] }, { source, work, uses }: ToolContext<SurveyorTask, SurveyorWork>) {
    const facts = [...work.facts];
    const faults: string[] = [];
    for (const { fact, evidence: citations } of given) {
      const { evidence, problems } = await checkCitations(source, citations);
      if (evidence.length > 0 && problems.length === 0) facts.push({ fact, evidence });
      else faults.push(`"${fact}": ${problems.join(', ') || 'it has no quote'}`);
    }
    const made = { summary: summary ?? work.summary, facts: uniqueBy(facts, ({ fact }) => fact).slice(0, MAX_FACTS) };
    if (faults.length === 0 || uses >= CORRECTIONS) return { output: 'Accepted.', work: made, finished: true };
    const nextAction = 'Call submit_result again with those facts corrected, or without them.';
    return { ...toolError('unproven', faults.join('; '), nextAction, 'the summary and the other facts'), work: made };
  },
});
