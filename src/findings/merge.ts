import { severities } from '../contracts/choices.ts';
import { compareText, groupBy, uniqueBy } from '../contracts/collections.ts';
import { type Finding, NOTE } from '../contracts/findings.ts';
import { findingId } from './identity.ts';
import { bySpan, contains, describeSpan, overlaps } from './spans.ts';

const MAX_EVIDENCE = 12;

/**
 * One finding for each flaw, under the id of its first report. Distinct flaws often lie side by side, so nearness
 * counts for nothing: two reports are one only if they have the same id, or if different agents gave the same check
 * and one's anchor holds the other's.
 */
export function mergeFindings(reports: readonly Finding[]): Finding[] {
  return [...groupBy(reports, placeOf).values()].flatMap((neighbours) => {
    const merged: Finding[] = [];
    for (const report of neighbours) {
      const twin = merged.find((known) => known.id === report.id) ?? onlyOne(merged.filter(nestedWith(report)));
      if (twin) merged[merged.indexOf(twin)] = combine(twin, report);
      else merged.push(report);
    }
    return merged;
  });
}

/** Folds each candidate into the finding in which a model took it up. Returns those that none did, too. */
export function absorbCandidates(findings: readonly Finding[], candidates: readonly Finding[]) {
  const byPlace = groupBy(findings, placeOf);
  const rules = new Map<Finding, string[]>();
  const untaken: Finding[] = [];
  for (const candidate of candidates) {
    const near = byPlace.get(placeOf(candidate)) ?? [];
    const taker = near.find(({ id }) => id === candidate.id) ?? near.find((finding) => cites(finding, candidate));
    if (taker) rules.set(taker, [...(rules.get(taker) ?? []), ...candidate.sources]);
    else untaken.push(candidate);
  }
  const credited = (finding: Finding) => ({
    ...finding,
    sources: [...new Set([...finding.sources, ...(rules.get(finding) ?? [])])],
  });
  return { findings: findings.map(credited), untaken };
}

/** Flaws of different classes on one line would share an id. The lowest CWE keeps it, unless an earlier report has. */
export function tellApart<F extends Finding>(reports: readonly F[], earlier: readonly Finding[] = []): F[] {
  const classes = new Map(earlier.toReversed().map(({ id, cwe }) => [id, cwe]));
  for (const { id, cwe } of reports.toSorted((a, b) => (a.cwe ?? 0) - (b.cwe ?? 0)))
    if (!classes.has(id)) classes.set(id, cwe);
  return reports.map((report) => {
    const { id, cwe } = report;
    const isOther = cwe !== undefined && (classes.get(id) ?? cwe) !== cwe;
    return isOther ? { ...report, id: findingId(id, `${cwe}`) } : report;
  });
}

/** Of two findings on one line, whether the later is another flaw, and worse: no dismissal or baseline of the earlier covers it. */
export function isGraverFlaw(later: Finding, earlier: Partial<Pick<Finding, 'cwe' | 'severity'>>): boolean {
  const { cwe, severity } = earlier;
  if (!cwe || !severity || (later.cwe ?? cwe) === cwe) return false;
  return rankOf(later) < rankOf({ severity });
}

export function bySeverity(a: Finding, b: Finding): number {
  const [first, second] = [a.evidence[0], b.evidence[0]];
  return rankOf(a) - rankOf(b) || (first && second ? bySpan(first, second) : 0) || compareText(a.id, b.id);
}

function rankOf({ severity }: Pick<Finding, 'severity'>): number {
  return severities.indexOf(severity);
}

function placeOf({ check, evidence }: Finding): string {
  return `${check} ${evidence[0]?.path}`;
}

function cites({ evidence }: Finding, { evidence: [anchor] }: Finding): boolean {
  return anchor !== undefined && evidence.some((cited) => overlaps(cited, anchor));
}

function nestedWith(report: Finding): (known: Finding) => boolean {
  return (known) => {
    const [a, b] = [known.evidence[0], report.evidence[0]];
    const sameAuthor = known.sources.some((source) => report.sources.includes(source));
    // Two notes on the same lines may well say different things.
    return (
      !sameAuthor && report.check !== NOTE && a !== undefined && b !== undefined && (contains(a, b) || contains(b, a))
    );
  };
}

function onlyOne<T>(items: T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}

export function combine(first: Finding, second: Finding): Finding {
  const [a = '', b = ''] = [first, second].map(({ evidence }) => evidence[0]?.quote.trim());
  // Two flaws on one line share an id. The second must not vanish for that.
  const isKnown = first.title === second.title || first.explanation.includes(second.title);
  const isOtherFlaw = !isKnown && !a.includes(b) && !b.includes(a);
  return {
    ...first,
    severity: rankOf(second) < rankOf(first) ? second.severity : first.severity,
    explanation: isOtherFlaw
      ? `${first.explanation}\n\nAlso: ${second.title}. ${second.explanation}`
      : first.explanation,
    evidence: uniqueBy([...first.evidence, ...second.evidence], describeSpan).slice(0, MAX_EVIDENCE),
    absences: uniqueBy([...first.absences, ...second.absences], (absence) => JSON.stringify(absence)),
    sources: [...new Set([...first.sources, ...second.sources])],
    ...(second.sites && { sites: uniqueBy([...(first.sites ?? []), ...second.sites], describeSpan) }),
  };
}
