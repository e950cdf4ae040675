import { countBy, groupBy } from '../contracts/collections.ts';
import { type Baseline, type Compared, type Comparison, fates, type RunFigures } from '../contracts/comparison.ts';
import type { Finding, Verdict } from '../contracts/findings.ts';
import type { FileCoverage, Report } from '../contracts/report.ts';
import type { SnapshotFile } from '../contracts/snapshot.ts';
import { NotInBundle } from '../workspace/snapshot/bundled.ts';
import type { Source } from '../workspace/source.ts';
import { codeOf, timesIn } from './cited-code.ts';
import { idsOf, normalizeLine } from './identity.ts';
import { isGraverFlaw } from './merge.ts';

type Fate = Pick<Compared, 'fate' | 'reason' | 'verdict'>;
type Rechecks = Record<string, Verdict | undefined>;
type Files = Map<string, FileCoverage>;

/** `source` is the later run's snapshot. */
export async function baselineOf(earlier: Report, source: Source): Promise<Baseline> {
  const known = new Set(earlier.coverage.files.map(({ path }) => path));
  const added = source.files.filter(({ path, unreadable }) => !unreadable && !known.has(path));
  const homeless = earlier.findings.filter((finding) => !source.file(pathOf(finding)));
  const moved = await movedTo(added, homeless, source);
  const changed: string[] = [];
  for (const finding of earlier.findings) {
    if (!moved.has(finding) && (await hasChanged(finding, source))) changed.push(finding.id);
  }
  const firstSeen = earlier.createdAt?.slice(0, 10);
  return {
    side: figuresOf(earlier),
    findings: earlier.findings.map((finding) => ({ firstSeen, ...finding })),
    changed,
  };
}

/** The findings whose anchor stands in one of these files, or may: renaming a file fixes nothing. */
async function movedTo(files: SnapshotFile[], findings: Finding[], source: Source): Promise<Set<Finding>> {
  const sought = new Map(findings.map((finding) => [finding, anchorLines(finding).join('')]));
  const moved = new Set<Finding>();
  for (const { path } of files) {
    if (moved.size === sought.size) break;
    const view = await source.read(path).catch((error) => {
      if (!(error instanceof NotInBundle)) throw error;
    });
    const text = view?.lines.map(normalizeLine).join('');
    for (const [finding, code] of sought) if (text?.includes(code) ?? true) moved.add(finding);
  }
  return moved;
}

async function hasChanged({ evidence, lineHash }: Finding, source: Source): Promise<boolean> {
  // Of equal lines in one file, the anchor is the nth.
  const nth = Number(lineHash.split(':')[1] ?? 1);
  for (const [index, cited] of evidence.entries()) {
    const times = await timesIn(source, cited.path, codeOf(cited)).catch((error) => {
      if (error instanceof NotInBundle) return Infinity; // What cannot be seen is not known to have changed.
      throw error;
    });
    if (times < (index === 0 ? nth : 1)) return true;
  }
  return false;
}

/** Without `rechecks`, those that the report holds about this baseline count. */
export function compare(baseline: Baseline, report: Report, rechecks = rechecksIn(report, baseline)): Comparison {
  const files: Files = new Map(report.coverage.files.map((file) => [file.path, file]));
  const exists = (path: string) => files.has(path);
  const twins = pair(baseline.findings, report.findings, exists);
  const present = report.findings.map((finding) => {
    const { firstSeen = finding.firstSeen } = twins.get(finding) ?? {};
    return marked({ ...finding, firstSeen }, { fate: twins.has(finding) ? 'persisting' : 'new', reason: '' });
  });
  const absent = unreported(baseline.findings, report.findings, exists).map((finding) => {
    return marked(
      finding,
      rechecked(fateOf(finding, baseline.changed.includes(finding.id), report, files), rechecks[finding.id]),
    );
  });
  return { before: baseline.side, after: figuresOf(report), findings: [...present, ...absent] };
}

/** A verifier that thinks a flaw still there, and quotes nothing, leaves code's own judgement standing. The reader is told. */
function rechecked(own: Fate, verdict: Verdict | undefined): Fate {
  if (!verdict) return own;
  if (verdict.verdict === 'confirmed')
    return {
      ...own,
      reason: `${own.reason}. A verifier thinks that it is still there, but quoted nothing: ${verdict.reason}`,
      verdict,
    };
  return { fate: verdict.verdict === 'refuted' ? 'fixed' : 'not_rechecked', reason: verdict.reason, verdict };
}

function rechecksIn({ comparison }: Report, { side }: Baseline): Rechecks {
  const compared = comparison?.before.run === side.run ? comparison.findings : [];
  return Object.fromEntries(compared.map(({ id, verdict }) => [id, verdict]));
}

/** The earlier findings that none of the later stands for. */
export function unreported(earlier: Finding[], later: Finding[], exists: (path: string) => boolean): Finding[] {
  const paired = new Set(pair(earlier, later, exists).values());
  const reported = new Set(later.flatMap(idsOf));
  return earlier.filter((finding) => !paired.has(finding) && !reported.has(finding.id));
}

/** Pairs each later finding with at most one earlier: by id, then by what a rename or a longer quote leaves the same. */
function pair(earlier: Finding[], later: Finding[], exists: (path: string) => boolean): Map<Finding, Finding> {
  const twins = new Map<Finding, Finding>();
  const pairBy = (keyOf: (finding: Finding) => string, isSame = (_old: Finding, _now: Finding) => true) => {
    const taken = new Set(twins.values());
    const open = groupBy(
      earlier.filter((old) => !taken.has(old)),
      keyOf,
    );
    for (const now of later.filter((finding) => !twins.has(finding))) {
      const alike = open.get(keyOf(now)) ?? [];
      const index = alike.findIndex((old) => isSame(old, now) && !isGraverFlaw(now, old));
      for (const old of index < 0 ? [] : alike.splice(index, 1)) twins.set(now, old);
    }
  };
  pairBy(({ id }) => id);
  // Reports that are merged in one run may be apart in the other, or merged under another id.
  const byAnyId = new Map(earlier.flatMap((old) => idsOf(old).map((id) => [id, old] as const)));
  for (const now of later.filter((finding) => !twins.has(finding))) {
    const old = idsOf(now)
      .map((id) => byAnyId.get(id))
      .find((each) => each && !isGraverFlaw(now, each));
    if (old) twins.set(now, old);
  }
  pairBy(
    ({ check, lineHash }) => `${check} ${lineHash}`,
    (old) => !exists(pathOf(old)),
  );
  pairBy(
    (finding) => `${finding.check} ${pathOf(finding)}`,
    (old, now) => holdsAnchor(old, now) || holdsAnchor(now, old),
  );
  return twins;
}

function holdsAnchor(outer: Finding, inner: Finding): boolean {
  return `\n${anchorLines(outer).join('\n')}\n`.includes(`\n${anchorLines(inner).join('\n')}\n`);
}

function anchorLines({ evidence: [anchor] }: Finding): string[] {
  return anchor ? codeOf(anchor).split('\n').map(normalizeLine) : [];
}

/** Of a finding that the later run does not report. A model's silence alone proves nothing. */
function fateOf(finding: Finding, isChanged: boolean, report: Report, files: Files): Fate {
  const unknown = (reason: string): Fate => ({ fate: 'not_rechecked', reason });
  const dropped = report.dropped.find((other) => idsOf(other).includes(finding.id));
  const file = files.get(pathOf(finding));
  if (dropped?.by === 'person') return { fate: 'persisting', reason: `dismissed: ${dropped.reason}` };
  if (!report.checks.some(({ id }) => id === finding.check)) return unknown(`${finding.check} was not checked`);
  if (report.mode === 'rules' && finding.status !== 'candidate') return unknown('no model read the code');
  if (file && file.status !== 'reviewed' && file.status !== 'scanned') return unknown(`${file.status}: ${file.reason}`);
  if (!isChanged) {
    const silence = dropped ? `dropped by the ${dropped.by} step (${dropped.reason})` : 'not reported again';
    return unknown(`${silence}, and the cited code is not seen to have changed`);
  }
  if (report.alerts && !file) return unknown('only alerts were judged');
  if (file) return { fate: 'fixed', reason: `the cited code has changed, and the file was ${file.status}` };
  // The code may have moved to a file that the run did not reach.
  if (report.status !== 'complete') return unknown('its file is gone, but the run is not complete');
  return { fate: 'fixed', reason: 'its file is gone' };
}

function marked({ id, check, severity, title, evidence, owners, firstSeen }: Finding, fate: Fate): Compared {
  return { id, ...fate, check, severity, title, evidence, owners, firstSeen };
}

function pathOf({ evidence }: Finding): string {
  return evidence[0]?.path ?? '';
}

function figuresOf({ run, status, coverage, usage }: Report): RunFigures {
  const { calls, reusedCalls, inputTokens, outputTokens, costUsd } = usage;
  const files = Object.fromEntries(countBy(coverage.files, (file) => file.status));
  return { run, status, files, calls, reusedCalls, tokens: inputTokens + outputTokens, costUsd };
}

/** Marks each finding as new or persisting, and adds what became of the baseline's others. */
export function againstBaseline(report: Report, baseline: Baseline | undefined, rechecks: Rechecks = {}): Report {
  if (!baseline) return report;
  const comparison = compare(baseline, report, rechecks);
  const compared = new Map(comparison.findings.map((each) => [each.id, each]));
  return {
    ...report,
    notices: [...report.notices, `Against ${baseline.side.run}: ${describeFates(comparison)}.`],
    findings: report.findings.map((finding) => {
      const { fate, firstSeen } = compared.get(finding.id) ?? {};
      return { ...finding, fate: fate === 'new' ? 'new' : 'persisting', ...(finding.firstSeen && { firstSeen }) };
    }),
    comparison,
  };
}

/** "1 new, 4 persisting, 2 fixed, 0 not rechecked". */
export function describeFates({ findings }: Comparison): string {
  const countOf = (fate: string) => findings.filter((finding) => finding.fate === fate).length;
  return fates.map((fate) => `${countOf(fate).toLocaleString('en-US')} ${fate.replace('_', ' ')}`).join(', ');
}
