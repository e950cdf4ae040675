// One finding for each cause. Unlike `mergeFindings`, this looks across files and checks, and keeps every id and place.
import { groupBy } from '../contracts/collections.ts';
import type { Evidence, Finding } from '../contracts/findings.ts';
import type { Span } from '../contracts/snapshot.ts';
import { idsOf } from './identity.ts';
import { combine, tellApart } from './merge.ts';
import { contains, overlaps } from './spans.ts';
/** Whether two reports name the same class of flaw. */
export function isSameClass(a: Finding, b: Finding): boolean {
  return a.cwe !== undefined && b.cwe !== undefined ? a.cwe === b.cwe : a.check === b.check;
}

/** The lines that a report blames, as against those by which input arrives or is guarded. */
export function blamedBy({ evidence, sites = [] }: Finding): Evidence[] {
  return [...evidence.filter(({ role }, index) => index === 0 || role === 'sink'), ...sites];
}

/** `kept` takes over the other's id, places and authors, and whatever it lacks itself. */
function absorb(kept: Finding, other: Finding): Finding {
  const mergedIds = [...new Set([...idsOf(kept), ...idsOf(other)])].slice(1);
  const combined = combine(kept, other);
  return {
    ...other,
    ...combined,
    ...(kept.id !== other.id && { explanation: kept.explanation || other.explanation }),
    // To name no precondition is to say that there is none.
    ...(kept.explanation && other.preconditions && { preconditions: kept.preconditions }),
    sites: withSites([kept, other]),
    ...(mergedIds.length > 0 && { mergedIds }),
  };
}

/** The anchor of each, and their other sites. */
export function withSites(findings: Finding[]): Evidence[] {
  const all = findings.flatMap(({ evidence, sites = [] }) => [...evidence.slice(0, 1), ...sites]);
  return all.filter((site, index) => !all.slice(0, index).some((earlier) => contains(earlier, site)));
}

/**
 * Two reports are one if they have the same id, or if different agents gave the same class and one is anchored at a line
 * that the other blames. Distinct flaws often lie side by side, so nearness counts for nothing.
 */
export function mergeByCause(reports: readonly Finding[]): Finding[] {
  const causes: { finding: Finding }[] = [];
  const byPath = new Map<string, Set<{ finding: Finding }>>();
  // A report that blames only its own line goes first, so that those which point to that line gather around it.
  const pointsAway = (report: Finding) => Number(blamedBy(report).length > 1);
  // The first report of a line keeps its id, which may have a verdict by now.
  for (const report of tellApart(reports, reports).toSorted((a, b) => pointsAway(a) - pointsAway(b))) {
    const paths = blamedBy(report).map(({ path }) => path);
    const near = [...new Set(paths.flatMap((path) => [...(byPath.get(path) ?? [])]))];
    const alike = near.filter(({ finding }) => isSameCause(finding, report));
    const twin =
      near.find(({ finding }) => idsOf(finding).includes(report.id)) ?? (alike.length === 1 ? alike[0] : undefined);
    const cause = twin ?? { finding: report };
    if (twin) twin.finding = absorb(twin.finding, report);
    else causes.push(cause);
    for (const path of paths) byPath.set(path, (byPath.get(path) ?? new Set()).add(cause));
  }
  return causes.map(({ finding }) => finding);
}

function isSameCause(known: Finding, report: Finding): boolean {
  if (!isSameClass(known, report) || known.sources.some((source) => report.sources.includes(source))) return false;
  return isAnchoredIn(known, blamedBy(report)) || isAnchoredIn(report, blamedBy(known));
}

export function isAnchoredIn({ evidence: [anchor] }: Finding, spans: readonly Span[]): boolean {
  return anchor !== undefined && spans.some((span) => overlaps(span, anchor));
}

/** The findings with the rules' matches that they cite, then the matches that none cites. */
export function withCandidates(findings: readonly Finding[], candidates: readonly Finding[]): Finding[] {
  const all = [...findings];
  const citedBy = ({ evidence, sites = [] }: Finding) => [...evidence, ...sites];
  const citing = groupBy(
    findings.flatMap((finding, at) => citedBy(finding).map(({ path }) => ({ path, at, finding }))),
    ({ path }) => path,
  );
  for (const candidate of candidates) {
    const near = citing.get(candidate.evidence[0]?.path ?? '') ?? [];
    const isAlike = (finding: Finding) => finding.check === candidate.check || isSameClass(finding, candidate);
    const taker =
      near.find(({ finding }) => idsOf(finding).includes(candidate.id)) ??
      near.find(({ finding }) => isAlike(finding) && isAnchoredIn(candidate, citedBy(finding)));
    const finding = taker && all[taker.at];
    if (!finding) all.push(candidate);
    else {
      const mergedIds = [...new Set([...idsOf(finding), candidate.id])].slice(1);
      const sources = [...new Set([...finding.sources, ...candidate.sources])];
      all[taker.at] = { ...finding, sources, ...(mergedIds.length > 0 && { mergedIds }) };
    }
  }
  return all;
}

/** Merges each first into its second, as models have asked. Either may have been merged before, or be unknown. */
export function mergePairs(findings: readonly Finding[], pairs: [id: string, into: string][]): Finding[] {
  const byId = new Map(findings.flatMap((finding) => idsOf(finding).map((id) => [id, finding] as const)));
  for (const [id, into] of pairs) {
    const [other, kept] = [byId.get(id), byId.get(into)];
    if (!other || !kept || other === kept) continue;
    const { verdict, status, basis } = kept.status === 'confirmed' || !other.verdict ? kept : other;
    // A verifier rates the one that it keeps, and need not rate its twin.
    const rated = kept.verdict?.severity && !other.verdict?.severity && { severity: kept.severity };
    const merged = { ...absorb(kept, other), verdict, status, basis, ...rated };
    for (const each of idsOf(merged)) byId.set(each, merged);
  }
  return [...new Set(byId.values())];
}
