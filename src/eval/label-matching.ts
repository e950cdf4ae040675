import { groupBy } from '../contracts/collections.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Label } from '../contracts/evaluation.ts';
import type { Finding } from '../contracts/findings.ts';
import { checksOf, type Manifest } from '../contracts/manifest.ts';
import type { SnapshotFile, Span } from '../contracts/snapshot.ts';
import { overlaps } from '../findings/spans.ts';

const MAX_PROBLEMS_SHOWN = 10;

/** A label in the terms of one run. */
export interface Target extends Span {
  real: boolean;
  about: string;
  /** The run's checks under which a finding counts. None, if its playbook does not ask about this. */
  checks: string[];
  /** A finding that names one of these counts under any check. */
  cwes: number[];
}

/** Refuses labels that are not about the run's snapshot, since they would score as misses. */
export function targetsOf(labels: Label[], manifest: Manifest, files: readonly SnapshotFile[]): Target[] {
  const bare = labels.find(({ checks, cwes }) => checks.length + cwes.length === 0);
  if (bare)
    throw new UsageError(`A label for ${bare.path} has neither a check nor a cwe. An audit's labels need one of them.`);
  const { path: root, prefix } = manifest.snapshot.origin;
  const byPath = new Map(
    [`${root.replaceAll('\\', '/')}/`, prefix, ''].flatMap((start) =>
      files.map((file) => [(start + file.path).normalize(), file]),
    ),
  );
  const problems = new Set<string>();
  const targets = labels.flatMap((label) => {
    const file = byPath.get(label.path.normalize());
    const lines = label.lines ?? { startLine: 1, endLine: file?.lines ?? 0 };
    if (!file) problems.add(`${label.path} is not there`);
    else if (lines.endLine > file.lines && !file.unreadable) problems.add(`${file.path} has no line ${lines.endLine}`);
    const about = [...label.checks, ...label.cwes.map((cwe) => `CWE-${cwe}`)].join(', ');
    return file
      ? { path: file.path, ...lines, real: label.real, about, checks: checksFor(label, manifest), cwes: label.cwes }
      : [];
  });
  if (problems.size > 0) {
    const heading = `The labels do not fit the files of run ${manifest.run}. Give paths from ${root}, as it was at launch:`;
    throw new UsageError([heading, ...[...problems].slice(0, MAX_PROBLEMS_SHOWN)].join('\n  '));
  }
  if (targets.some(({ checks }) => checks.length > 0)) return targets;
  const ids = checksOf(manifest).map(({ id }) => id);
  throw new UsageError(`No label is about a check of run ${manifest.run}. Use a cwe, or one of: ${ids.join(', ')}.`);
}

/** A check names one CWE but covers many, so a label whose only clue is another CWE goes by its place alone. */
function checksFor(label: Label, manifest: Manifest): string[] {
  const checks = checksOf(manifest);
  const named = checks.filter(
    ({ id, cwe }) => label.checks.includes(id.toLowerCase()) || label.cwes.includes(cwe ?? 0),
  );
  return (named.length > 0 || label.checks.length > 0 ? named : checks).map(({ id }) => id);
}

/**
 * The label that each finding is about. A finding counts for one at most, however much it quotes: one under its
 * anchor if there is any, and of those one that no earlier finding has taken.
 */
export function matchFindings(findings: readonly Finding[], targets: Target[]): Map<Finding, Target> {
  const byPath = groupBy(targets, ({ path }) => path);
  const matches = new Map<Finding, Target>();
  const taken = new Set<Target>();
  for (const finding of findings) {
    const under = (cited: Span) =>
      (byPath.get(cited.path) ?? []).filter(
        (target) =>
          (target.checks.includes(finding.check) || target.cwes.includes(finding.cwe ?? 0)) && overlaps(target, cited),
      );
    const cited = finding.evidence.filter(({ role }, index) => index === 0 || role !== 'guard');
    const fitting = cited.map(under).find((found) => found.length > 0) ?? [];
    const match = fitting.find((target) => !taken.has(target)) ?? fitting[0];
    if (!match) continue;
    matches.set(finding, match);
    taken.add(match);
  }
  return matches;
}
