import type { Planning } from '../../../agents/planning/assign.ts';
import type { Panelist, ReportingWork } from '../../../contracts/agent.ts';
import { chunks, groupBy } from '../../../contracts/collections.ts';
import type { Finding } from '../../../contracts/findings.ts';
import { type Manifest, panelistsOf } from '../../../contracts/manifest.ts';
import type { Span } from '../../../contracts/snapshot.ts';
import { blamedBy, isAnchoredIn, isSameClass, withCandidates } from '../../../findings/causes.ts';
import { idsOf } from '../../../findings/identity.ts';
import { bySeverity } from '../../../findings/merge.ts';
import { overlaps } from '../../../findings/spans.ts';
import { type Entry, resultsOf } from '../../../record/ledger.ts';
import type { CodeIndex } from '../../../workspace/index/code-index.ts';
import { judgeAudit, reportedCauses } from '../judge.ts';
import { surveyOf } from '../program-map.ts';
import { knownLine } from '../roles/shared.ts';
import { scanOnce } from '../scan.ts';
import { type AuditorTask, ownersOf, type VerifierTask, verifiersOf } from '../types.ts';
import { isThorough, sizesOf } from './sizes.ts';

const FINDINGS_EACH = { quick: 6, most: 60 };
const TOKENS_A_FINDING = 260;
const MAX_ALIKE = 30;
const TRIES = 2;

/**
 * While auditors are at work, `early` takes only what needs no other auditor's result. `short` is for a budget that has run
 * out, and takes all but the rules' matches that still wait for their auditors.
 */
export type VerifyingStage = 'early' | 'short';

/** Verifiers for the findings that have no verdict: one for each group, or one from each model of the playbook's panel. */
export async function planVerifiers(planning: Planning, stage?: VerifyingStage): Promise<VerifierTask[]> {
  const { manifest, ledger } = planning;
  const [{ candidates }, survey] = await Promise.all([scanOnce(planning), surveyOf(planning)]);
  const waiting = new Set(
    ownersOf(ledger).flatMap(({ task, result }) => (stage && !result ? task.candidates.map(({ id }) => id) : [])),
  );
  const isOpen = ({ id, verdict, status }: Finding) => !verdict && !(status === 'candidate' && waiting.has(id));
  const open = stage === 'early' ? [] : judgeAudit(planning, candidates).findings.filter(isOpen);
  const byUnit = manifest.depth ? ownersOf(ledger).map(selfContained) : [];
  const program = ownersOf(ledger).find(({ task, result }) => task.isWhole && result?.status === 'done')?.task.spans;
  const alikeOf =
    open.length > 0 && isThorough(manifest) ? alikeFinder(reportedCauses(ledger), await planning.index()) : undefined;

  return (manifest.panel ? panelistsOf(manifest) : [undefined]).flatMap((panelist) => {
    const triesOf = triesBy(panelist, planning, stage);
    const local = byUnit.map((findings) => findings.filter((finding) => triesOf(finding) === 0));
    const taken = new Set(local.flat().map(({ id }) => id));
    const rest = open.filter((finding) => !idsOf(finding).some((id) => taken.has(id)));
    const untried = rest.filter((finding) => triesOf(finding) === 0);
    const failed = rest.filter((finding) => triesOf(finding) > 0 && triesOf(finding) < TRIES);
    // One whose verifier failed gets one to itself.
    const crossing = [...groupsOf(untried, manifest), ...failed.map((finding) => [finding])];
    const taskOf = (findings: Finding[]): VerifierTask => ({
      role: 'verifier',
      findings,
      panelist,
      survey,
      program: findings.every(({ status }) => status === 'candidate') ? undefined : program,
    });
    const tasks = [
      ...local.flatMap((findings) => groupsOf(findings, manifest)).map(taskOf),
      ...crossing.map((findings) => ({ ...taskOf(findings), alike: alikeOf?.(findings) })),
    ];
    // Most severe first, so that a budget which runs out leaves the least important unverified.
    return tasks.sort(({ findings: [a] }, { findings: [b] }) => (a && b ? bySeverity(a, b) : 0));
  });
}

/**
 * What an auditor found within its own unit, and the rules' matches that it passed over. It depends on no other agent, so
 * its verifiers' requests are the same in whatever order the auditors end, and a later run can reuse them.
 */
function selfContained({ task: { spans, candidates, isWhole }, result }: Entry<AuditorTask, ReportingWork>): Finding[] {
  if (result?.status !== 'done') return [];
  const isInside = (cited: Span) => isWhole || spans.some((span) => overlaps(span, cited));
  const blamesOthers = ({ evidence, sites = [] }: Finding) =>
    [...evidence, ...sites].some(
      (cited, index) => !isInside(cited) && (index === 0 || (cited.role !== 'source' && cited.role !== 'guard')),
    );
  const isDismissed = ({ id, status }: Finding) =>
    status === 'candidate' && result.dismissed.some((other) => other.id === id);
  return withCandidates(result.findings, candidates).filter(
    (finding) => !blamesOthers(finding) && !isDismissed(finding),
  );
}

/** How often a finding has been tried in this epoch. Infinity once it has a verdict, and while a verifier is at work on it. */
function triesBy(
  panelist: Panelist | undefined,
  { ledger, epoch }: Planning,
  stage?: VerifyingStage,
): (finding: Finding) => number {
  const earlier = verifiersOf(ledger).filter(({ task }) => task.panelist?.index === panelist?.index);
  const judged = new Set(resultsOf(earlier).flatMap(({ verdicts }) => Object.keys(verdicts)));
  const given = earlier.flatMap(({ task, batch, result }) =>
    batch.epoch === epoch ? task.findings.map(({ id }) => ({ id, result })) : [],
  );
  const tries = groupBy(given, ({ id }) => id);
  const isAtWork = (id: string) => stage !== undefined && tries.get(id)?.some(({ result }) => !result);
  return (finding) =>
    judged.has(finding.id) || idsOf(finding).some(isAtWork) ? Infinity : (tries.get(finding.id)?.length ?? 0);
}

/** Findings that blame the same file share a verifier, and so the reading of it. Past `quick`, small groups share one too. */
function groupsOf(findings: Finding[], manifest: Manifest): Finding[][] {
  const byPath = new Map<string, Finding[]>();
  for (const finding of findings) {
    const paths = blamedBy(finding).map(({ path }) => path);
    const joined = [...new Set(paths.flatMap((path) => byPath.get(path) ?? [])), finding];
    for (const { path } of joined.flatMap(blamedBy)) byPath.set(path, joined);
  }
  const linked = [...new Set(byPath.values())];
  if (!isThorough(manifest)) return linked.flatMap((group) => chunks(group.sort(bySeverity), FINDINGS_EACH.quick));
  const size = Math.min(FINDINGS_EACH.most, Math.ceil(sizesOf(manifest).unit.tokens / TOKENS_A_FINDING));
  const packed: Finding[][] = [];
  for (const group of linked.flatMap((each) => chunks(each, size))) {
    const last = packed.at(-1);
    if (last && last.length + group.length <= size) last.push(...group);
    else packed.push(group);
  }
  return packed.map((group) => group.sort(bySeverity));
}

/** The other findings that may share a cause with one of a group: on a line that it cites, or of its class in a linked file. */
function alikeFinder(all: Finding[], index: CodeIndex): (group: Finding[]) => VerifierTask['alike'] {
  const pathsOf = ({ evidence }: Finding) => evidence.map(({ path }) => path);
  const reach = new Map(
    all.map((finding) => [
      finding.id,
      new Set(pathsOf(finding).flatMap((path) => [path, ...index.dependenciesOf(path)])),
    ]),
  );
  const reaches = (from: Finding, to: Finding) => pathsOf(to).some((path) => reach.get(from.id)?.has(path));
  const isAlike = (a: Finding, b: Finding) =>
    isAnchoredIn(a, b.evidence) ||
    isAnchoredIn(b, a.evidence) ||
    ((a.check === b.check || isSameClass(a, b)) && (reaches(a, b) || reaches(b, a)));
  return (group) =>
    all
      .filter((other) => group.every(({ id }) => id !== other.id) && group.some((finding) => isAlike(finding, other)))
      .slice(0, MAX_ALIKE)
      .map((other) => ({ id: other.id, line: knownLine(other) }));
}
