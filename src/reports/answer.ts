import { counted } from '../contracts/collections.ts';
import type { Answer, AnswerClaim } from '../contracts/question.ts';

const STANCES = {
  consensus: 'all agree',
  conflict: 'in dispute',
  lone: 'from one model',
  blind_spot: 'taken up by none',
};

/** "Fact", "Inference, in dispute". */
export function claimLabel({ kind, stance }: AnswerClaim): string {
  return `${kind === 'fact' ? 'Fact' : 'Inference'}${stance ? `, ${STANCES[stance]}` : ''}`;
}

export function describeResearch({ mode, research }: Answer): string {
  const { subQuestions, queries, sources } = research;
  const seen = new Set(sources.map(({ path }) => path)).size;
  return `Mode ${mode}: ${counted(subQuestions.length, 'researcher')}, ${counted(queries.length, 'query', 'queries')}, ${counted(seen, 'source')} seen.`;
}
