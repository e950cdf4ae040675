import { counted } from '../contracts/collections.ts';
import type { AnswerScore, Evaluation, Score, Tally } from '../contracts/evaluation.ts';
import { describeSpan } from '../findings/spans.ts';
import { formatCompact, formatNumber, formatUsd } from '../reports/text.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { sheet, table, titled } from './sheet.ts';

const MAX_ROWS_SHOWN = 40;

/** A figure is undefined where the run lacks its layer. */
type Measure = [name: string, figureOf: (score: Score) => string | number | undefined];

const LAYERS: [name: string, measures: Measure[]][] = [
  ['Shown', [['real flaws', ({ shown, labels }) => (shown === null ? undefined : share(shown, labels.real))]]],
  ['Rules', accuracy(({ rules }) => rules)],
  ['Discovery', accuracy(({ discovery }) => discovery)],
  [
    'Quotes',
    [
      ['claims dropped', ({ falseQuotes }) => falseQuotes.dropped],
      ['false in the report', ({ falseQuotes }) => falseQuotes.reported],
    ],
  ],
  [
    'Verifier',
    [
      ['false findings refuted', ({ verifier }) => verifier?.gained],
      ['real flaws refuted', ({ verifier }) => verifier?.lost],
      ['left unjudged', ({ verifier }) => verifier?.unjudged],
    ],
  ],
  ['Report', [...accuracy(({ reported }) => reported), ['decoys', ({ reported }) => reported.decoys]]],
  ['Confirmed', accuracy(({ confirmed }) => confirmed)],
  [
    'Cost',
    [
      ['in all', ({ usage }) => cost(usage.inputTokens + usage.outputTokens, usage.costUsd)],
      ['a true finding', ({ perTrueFinding: { tokens, usd } }) => (tokens === null ? undefined : cost(tokens, usd))],
    ],
  ],
];

export function renderEvaluation({ scores, answers }: Evaluation, style: TerminalStyle): string {
  const screen = new Screen(style);
  if (answers) return sheet([table(screen, answerScoreRows(answers))]);
  return sheet([
    section(screen, 'Layers', layerRows(scores)),
    section(screen, 'Flaws missed and decoys reported', mistakeRows(scores)),
    section(screen, 'Findings that match no label', unlabelledRows(scores)),
    scores.flatMap(cautions).flatMap((caution) => screen.prose('', caution, screen.paint.yellow)),
  ]);
}

function section(screen: Screen, title: string, [head = [], ...rows]: string[][]): string[] {
  if (rows.length === 0) return [];
  const hidden = rows.length - MAX_ROWS_SHOWN;
  return titled(screen, title, [
    ...table(screen, [head, ...rows.slice(0, MAX_ROWS_SHOWN)], { indent: '  ' }),
    ...screen.prose('  ', hidden > 0 ? `… ${formatNumber(hidden)} more. --json lists them all.` : '', screen.paint.dim),
  ]);
}

function layerRows(scores: Score[]): string[][] {
  return [
    ['', '', ...scores.map(({ run }) => run)],
    ['Run', 'model', ...scores.map(({ models, shown }) => (shown === null ? 'rules alone' : models.join(', ')))],
    ['', 'labels', ...scores.map(({ labels }) => `${labels.real} real, ${counted(labels.decoys, 'decoy')}`)],
    ...LAYERS.flatMap(([layer, measures]) =>
      measures.map(([name, figureOf], index) => [
        index === 0 ? layer : '',
        name,
        ...scores.map((score) => `${figureOf(score) ?? '-'}`),
      ]),
    ),
  ];
}

/** The labels that any of the runs got wrong, with what became of each in every run. */
function mistakeRows(scores: Score[]): string[][] {
  const rows = (scores[0]?.outcomes ?? []).flatMap((label, index) => {
    const outcomes = scores.map((score) => score.outcomes[index]?.outcome ?? '');
    const isWrong = outcomes.some((outcome) => outcome !== 'not asked' && (outcome === 'reported') !== label.real);
    return isWrong ? [[describeSpan(label), label.real ? 'real' : 'decoy', label.about, ...outcomes]] : [];
  });
  return [['place', 'label', 'about', ...scores.map(({ run }) => run)], ...rows];
}

function unlabelledRows(scores: Score[]): string[][] {
  const rows = scores.flatMap(({ run, unlabelled }) =>
    unlabelled.map(({ id, place, check }) => [run, id, place, check]),
  );
  return [['run', 'finding', 'place', 'check'], ...rows];
}

function cautions({ run, status, labels, usage }: Score): string[] {
  return [
    status !== 'complete' && `Run ${run} is ${status}: \`muster report ${run}\` says what is missing.`,
    labels.notAsked > 0 &&
      `Left out for ${run}, as its playbook lacks their checks: ${counted(labels.notAsked, 'label')}.`,
    usage.reusedCalls > 0 &&
      `Run ${run} reused ${counted(usage.reusedCalls, 'call')}, which its cost leaves out. Launch with --fresh to compare costs.`,
  ].flatMap((caution) => caution || []);
}

function accuracy(layerOf: (score: Score) => Tally | null): Measure[] {
  const outOf = (wholeOf: (tally: Tally, score: Score) => number) => (score: Score) => {
    const tally = layerOf(score);
    return tally ? share(tally.real, wholeOf(tally, score)) : undefined;
  };
  return [
    ['recall', outOf((_, { labels }) => labels.real)],
    ['precision', outOf(({ real, duplicates, decoys, unlabelled }) => real + duplicates + decoys + unlabelled)],
  ];
}

function share(part: number, whole: number): string {
  return whole === 0 ? '0 of 0' : `${part} of ${whole} (${Math.round((100 * part) / whole)}%)`;
}

function cost(tokens: number, usd: number | null): string {
  return `${formatCompact(tokens)} tokens, ${formatUsd(usd)}`;
}

function answerScoreRows(scores: AnswerScore[]): string[][] {
  const percent = (share: number | null) => (share === null ? '-' : `${Math.round(share * 100)}%`);
  const measures: [layer: string, name: string, figureOf: (score: AnswerScore) => unknown][] = [
    ['', '', ({ run, status }) => (status === 'complete' ? run : `${run} (${status})`)],
    ['Retrieval', 'recall', ({ retrieval }) => percent(retrieval.recall)],
    ['', 'precision', ({ retrieval }) => percent(retrieval.precision)],
    ['Faithfulness', 'facts, inferences', ({ faithfulness: { facts, inferences } }) => `${facts}, ${inferences}`],
    ['', 'facts on labelled passages', ({ faithfulness }) => percent(faithfulness.onLabels)],
    ['', 'labelled passages quoted', ({ faithfulness }) => percent(faithfulness.labelsCited)],
    ['', 'false quotes dropped', ({ faithfulness }) => faithfulness.falseQuotes.dropped],
    ['', 'false quotes in the answer', ({ faithfulness }) => faithfulness.falseQuotes.reported],
    ['Cost', 'tokens', ({ usage }) => usage.inputTokens + usage.outputTokens],
  ];
  return measures.map(([layer, name, figureOf]) => [layer, name, ...scores.map((score) => `${figureOf(score)}`)]);
}
