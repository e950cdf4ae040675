import type { AnswerScore, Label } from '../contracts/evaluation.ts';
import type { Answer } from '../contracts/question.ts';
import type { Report } from '../contracts/report.ts';
import type { Span } from '../contracts/snapshot.ts';
import { overlaps, subtract } from '../findings/spans.ts';

/** A real label is a passage that the answer needs. Whether it was found is scored apart from what was made of it. */
export function scoreAnswer(
  report: Report,
  { answered, claims, research }: Answer,
  labels: Label[],
  falseQuotes: number,
): AnswerScore {
  const needed = labels.filter(({ real }) => real);
  const spanOf = ({ path, lines }: Label): Span => ({ path, startLine: 1, endLine: Infinity, ...lines });
  const isNeeded = (span: Span) => needed.some((label) => overlaps(spanOf(label), span));
  const wasShown = (label: Label) =>
    label.lines
      ? subtract(spanOf(label), research.sources).length === 0
      : research.sources.some(({ path }) => path === label.path);
  const facts = claims.filter(({ kind }) => kind === 'fact');
  const quotes = claims.flatMap(({ evidence }) => evidence);
  return {
    run: report.run,
    status: report.status,
    answered,
    retrieval: { recall: share(needed, wasShown), precision: share(research.sources, isNeeded) },
    faithfulness: {
      facts: facts.length,
      inferences: claims.length - facts.length,
      onLabels: share(facts, ({ evidence }) => evidence.some(isNeeded)),
      labelsCited: share(needed, (label) => quotes.some((quote) => overlaps(spanOf(label), quote))),
      falseQuotes: { dropped: report.dropped.filter(({ by }) => by === 'evidence').length, reported: falseQuotes },
    },
    usage: report.usage,
  };
}

function share<T>(items: T[], counts: (item: T) => boolean): number | null {
  return items.length === 0 ? null : items.filter(counts).length / items.length;
}
