import type { LabelOutcome, Score, Tally } from '../contracts/evaluation.ts';
import type { Finding } from '../contracts/findings.ts';
import type { Report } from '../contracts/report.ts';
import type { Span } from '../contracts/snapshot.ts';
import { describeSpan, subtract } from '../findings/spans.ts';
import { matchFindings, type Target } from './label-matching.ts';

/** What is scored of a run. */
export interface ScoredRun {
  report: Report;
  /** The matches of its rules. */
  candidates: Finding[];
  /** The lines that auditors and researchers were shown. */
  shown: Span[];
  /** How many quotes of the report are not in the snapshot. */
  falseQuotes: number;
}

export function score({ report, candidates, shown, falseQuotes }: ScoredRun, targets: Target[]): Score {
  const { findings, dropped, usage } = report;
  const { breakdown, ...totals } = usage;
  const asked = targets.filter(({ checks }) => checks.length > 0);
  const real = asked.filter((target) => target.real);
  const tally = (layer: Finding[]) => tallyOf(layer, asked);
  const withModel = <T>(layer: T) => (report.mode === 'model' ? layer : null);

  const proven = [...findings, ...dropped.filter(({ by }) => by !== 'evidence')];
  const refuted = dropped.filter(({ by }) => by === 'verifier');
  const reported = tally(findings);
  const lost = tally([...findings, ...refuted]).real - reported.real;
  const { decoys, unlabelled } = tally(refuted);
  const matches = matchFindings([...findings, ...dropped], asked);
  const isShown = (target: Target) => subtract(target, shown).length === 0;
  return {
    run: report.run,
    status: report.status,
    models: [...new Set(breakdown.map(({ model }) => model))],
    labels: { real: real.length, decoys: asked.length - real.length, notAsked: targets.length - asked.length },
    shown: withModel(real.filter(isShown).length),
    rules: tally(candidates),
    discovery: withModel(tally(proven.filter(isFromModel))),
    falseQuotes: { dropped: dropped.filter(({ by }) => by === 'evidence').length, reported: falseQuotes },
    verifier: withModel({
      gained: decoys + unlabelled,
      lost,
      unjudged: findings.filter((each) => !each.verdict).length,
    }),
    reported,
    confirmed: withModel(tally(findings.filter(({ status }) => status === 'confirmed'))),
    usage: totals,
    perTrueFinding: {
      tokens: ratio(usage.inputTokens + usage.outputTokens, reported.real),
      usd: usage.costUsd === null ? null : ratio(usage.costUsd, reported.real),
    },
    outcomes: outcomesOf(targets, report, matches, (target) => report.mode === 'rules' || isShown(target)),
    unlabelled: findings
      .filter((finding) => !matches.has(finding))
      .map(({ id, check, title, evidence: [anchor] }) => ({
        id,
        place: anchor ? describeSpan(anchor) : '',
        check,
        title,
      })),
  };
}

function tallyOf(findings: Finding[], targets: Target[]): Tally {
  const matched = [...matchFindings(findings, targets).values()];
  const hits = matched.filter((target) => target.real);
  const real = new Set(hits).size;
  return {
    real,
    duplicates: hits.length - real,
    decoys: matched.length - hits.length,
    unlabelled: findings.length - matched.length,
    recall: ratio(real, targets.filter((target) => target.real).length),
    precision: ratio(real, findings.length),
  };
}

/** Each label goes by the finding of it that got furthest. */
function outcomesOf(
  targets: Target[],
  { findings, dropped }: Report,
  matches: Map<Finding, Target>,
  isShown: (target: Target) => boolean,
): LabelOutcome[] {
  const furthest = new Map<Target | undefined, string>();
  for (const finding of dropped.toReversed()) furthest.set(matches.get(finding), `dropped by ${finding.by}`);
  for (const finding of findings) furthest.set(matches.get(finding), 'reported');
  return targets.map((target) => {
    const { checks, ...label } = target;
    if (checks.length === 0) return { ...label, outcome: 'not asked' };
    return { ...label, outcome: furthest.get(target) ?? (isShown(target) ? 'not found' : 'not shown') };
  });
}

function isFromModel({ sources }: Finding): boolean {
  return sources.some((source) => !source.startsWith('rule:'));
}

function ratio(amount: number, count: number): number | null {
  return count === 0 ? null : amount / count;
}
