// What a report's findings need in order to be handed to someone. No prompt holds any of it.
import type { Evidence, Finding } from '../contracts/findings.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Report } from '../contracts/report.ts';
import { getArtifact } from '../store/artifacts.ts';
import { unlessDamaged } from '../store/store.ts';
import { ownersMatcher } from '../workspace/owners.ts';
import type { RunRecord } from './record.ts';

/** The owners of all that must change for a finding. Undefined where the project has no CODEOWNERS. */
export async function ownersFinder({ manifest, store, damage }: RunRecord) {
  const text = manifest.codeowners && (await unlessDamaged(getArtifact(store, manifest.codeowners), damage));
  const ownersOf = text ? ownersMatcher(text.toString()) : undefined;
  return ({ evidence, sites = [] }: Finding): string[] | undefined =>
    ownersOf && [
      ...new Set(
        [...evidence.slice(0, 1), ...sites].flatMap(({ path }) => ownersOf(manifest.snapshot.origin.prefix + path)),
      ),
    ];
}

/** Adds owners, links, and the day of the run as that on which each was first seen, which a baseline may then put back. */
export function forHandover(
  report: Report,
  manifest: Manifest,
  ownersOf: (finding: Finding) => string[] | undefined,
): Report {
  if (!manifest.depth) return report;
  const linked = linker(manifest);
  const whole = <F extends Finding>(finding: F): F => ({
    ...finding,
    evidence: finding.evidence.map(linked),
    ...(finding.sites && { sites: finding.sites.map(linked) }),
    ...(finding.verdict && { verdict: { ...finding.verdict, evidence: finding.verdict.evidence.map(linked) } }),
    ...(ownersOf(finding) && { owners: ownersOf(finding) }),
    firstSeen: manifest.createdAt.slice(0, 10),
  });
  return { ...report, findings: report.findings.map(whole), dropped: report.dropped.map(whole) };
}

/** A file that is not as its commit has it gets no link, which would lead to other lines. */
function linker({ web, snapshot: { origin } }: Manifest): (cited: Evidence) => Evidence {
  const uncommitted = new Set(web?.uncommitted);
  return (cited) => {
    const { path, startLine, endLine } = cited;
    if (!web || uncommitted.has(path)) return cited;
    const file = (origin.prefix + path).toWellFormed().split('/').map(encodeURIComponent).join('/');
    const lines = web.lines.replace('START', `${startLine}`).replace('END', `${endLine}`);
    return { ...cited, url: `${web.files}/${file.replaceAll('(', '%28').replaceAll(')', '%29')}${lines}` };
  };
}
