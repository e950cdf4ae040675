import { countBy, counted } from '../contracts/collections.ts';
import type { Finding, Quoted, Severity, Survey } from '../contracts/findings.ts';
import type { EntryPointCoverage, Report } from '../contracts/report.ts';
import { otherSites } from '../findings/spans.ts';
import { capitalize, formatNumber, formatUsd } from './text.ts';
import { isGap } from './wording.ts';
// What every format says of an audit beyond its findings' titles and quotes. The results are plain text, not yet escaped.

/** Weaknesses that do no harm by themselves are reported, but folded. */
export function isFolded(severity: Severity): boolean {
  return severity === 'low' || severity === 'info';
}

/** What a developer needs beside the explanation, as label and text. */
export function detailsOf(finding: Finding): [string, string][] {
  const { preconditions, fix, verdict, rerated, mergedIds, owners, fate, firstSeen } = finding;
  const details: [string, string | undefined][] = [
    ['Only if', preconditions],
    ['Reachability', verdict?.reachability],
    ['Impact', verdict?.impact],
    ['Fix', fix],
    [
      'Severity',
      rerated && `the ${rerated.by} changed it from ${rerated.from}${rerated.reason ? `: ${rerated.reason}` : ''}`,
    ],
    ['Owners', owners?.join(', ')],
    ['First seen', fate === 'persisting' ? firstSeen : undefined],
    ['Also reported as', mergedIds?.join(', ')],
  ];
  return details.flatMap(([label, text]) => (text ? [[label, text]] : []));
}

/** Its evidence, and then the other places that must change. */
export function quotesOf(finding: Finding): Quoted[] {
  return [...finding.evidence, ...sitesOf(finding)];
}

export function sitesOf(finding: Finding): Quoted[] {
  return otherSites(finding).map((site) => ({ ...site, role: 'also to change' }));
}

/** "31 entry points: 2 pending, 29 reviewed." Nothing where the index found none. */
export function describeEntryPoints({ coverage: { entryPoints = [] } }: Report): string[] {
  const counts = countBy(entryPoints, ({ status }) => status).map(
    ([status, count]) => `${formatNumber(count)} ${status}`,
  );
  return counts.length > 0 ? [`${counted(entryPoints.length, 'entry point')}: ${counts.join(', ')}.`] : [];
}

/** Those that were not reviewed come first. */
export function entryPointsOf({ coverage: { entryPoints = [] } }: Report): EntryPointCoverage[] {
  return entryPoints.toSorted((a, b) => Number(isGap(b.status)) - Number(isGap(a.status)));
}

export function describePasses({ passes = [] }: Report): string[] {
  return passes.map(({ name, added, calls, tokens, costUsd }) => {
    const cost = `${counted(calls, 'call')}, ${formatNumber(tokens)} tokens, ${formatUsd(costUsd)}`;
    return `${capitalize(name)}: ${counted(added, 'new finding')} for ${cost}.`;
  });
}

export function surveyIntroduction({ summary, reusedFrom }: Survey): string {
  return reusedFrom
    ? `${summary}\nKept from run ${reusedFrom}, since the code that it quotes has not changed.`
    : summary;
}
