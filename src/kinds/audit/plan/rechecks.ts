// A baseline's finding that is not reported again goes to a verifier, if anything that it rests on has changed.
import type { Planning } from '../../../agents/planning/assign.ts';
import { chunks, groupBy } from '../../../contracts/collections.ts';
import type { Baseline } from '../../../contracts/comparison.ts';
import type { Evidence, Finding } from '../../../contracts/findings.ts';
import { checksOf } from '../../../contracts/manifest.ts';
import { findAgain } from '../../../findings/cited-code.ts';
import { unreported } from '../../../findings/compare.ts';
import { idsOf } from '../../../findings/identity.ts';
import { planScope } from '../../../plan/scope.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import type { CodeIndex } from '../../../workspace/index/code-index.ts';
import type { Source } from '../../../workspace/source.ts';
import { judgeSoFar } from '../judge.ts';
import { surveyOf } from '../program-map.ts';
import { type RecheckerTask, recheckersOf } from '../types.ts';

const FINDINGS_EACH = 12;
const MAX_FILES_NAMED = 200;

export async function planRechecks(planning: Planning): Promise<RecheckerTask[]> {
  const { manifest, store, source, ledger } = planning;
  if (!manifest.baseline) return [];
  const baseline = await getJsonArtifact<Baseline>(store, manifest.baseline);
  const { findings } = await judgeSoFar(planning);
  const settled = new Set([
    ...recheckersOf(ledger).flatMap(({ result }) => Object.keys(result?.verdicts ?? {})),
    ...(manifest.memory?.dismissals.flatMap(idsOf) ?? []),
  ]);
  const inScope = new Set(
    planScope(source.files, { ...manifest.request, since: undefined }).files.map(({ path }) => path),
  );
  const isChecked = ({ check }: Finding) => manifest.alerts || checksOf(manifest).some(({ id }) => id === check);
  const changed = baseline.changedFiles ?? manifest.request.since?.paths;
  const elsewhere = changed?.filter((path) => inScope.has(path)).slice(0, MAX_FILES_NAMED);
  // The code of a file that is gone may be in any that has changed.
  const isToBeSeen = (path: string) =>
    inScope.has(path) || (!planning.workspace.snapshot.file(path) && elsewhere?.length !== 0);
  const silent = unreported(baseline.findings, findings, (path) => source.file(path) !== undefined).filter(
    (finding) =>
      finding.status !== 'candidate' &&
      isChecked(finding) &&
      isToBeSeen(finding.evidence[0]?.path ?? '') &&
      !idsOf(finding).some((id) => settled.has(id)),
  );
  if (silent.length === 0) return [];

  const isNear = changed && nearnessTo(changed, await planning.index());
  const isTouched = (finding: Finding) =>
    baseline.changed.includes(finding.id) || !isNear || citedBy(finding).some(({ path }) => isNear(path));
  const byFile = groupBy(silent.filter(isTouched), ({ evidence }) => evidence[0]?.path ?? '');
  const survey = await surveyOf(planning);
  const tasks: RecheckerTask[] = [];
  for (const group of chunks([...byFile.values()].flat(), FINDINGS_EACH)) {
    const located = await Promise.all(group.map((finding) => locate(source, finding)));
    const gone = Object.fromEntries(located.map(({ finding, gone }) => [finding.id, gone]));
    tasks.push({
      role: 'rechecker',
      findings: located.map(({ finding }) => finding),
      gone,
      survey,
      ...(group.some(({ evidence }) => !source.file(evidence[0]?.path ?? '')) && { elsewhere }),
    });
  }
  return tasks;
}

/** Whether a file has changed, or uses or is used by one that has. A guard may stand in the file that mounts a route. */
function nearnessTo(paths: string[], index: CodeIndex): (path: string) => boolean {
  const changed = new Set(paths);
  const used = new Set(paths.flatMap((path) => index.dependenciesOf(path)));
  return (path) => changed.has(path) || used.has(path) || index.dependenciesOf(path).some((each) => changed.has(each));
}

function citedBy({ evidence, sites = [], verdict }: Finding): Evidence[] {
  return [...evidence, ...sites, ...(verdict?.evidence ?? [])];
}

/** The finding with its quotes where they stand now, and those that stand nowhere. */
async function locate(source: Source, given: Finding): Promise<{ finding: Finding; gone: Evidence[] }> {
  const { verdict: _verdict, fate: _fate, owners: _owners, sites: _sites, ...finding } = given;
  const found = await Promise.all(finding.evidence.map((cited) => findAgain(source, cited)));
  return {
    finding: { ...finding, evidence: found.flatMap((cited) => cited ?? []), absences: [] },
    gone: finding.evidence.flatMap((cited, at) =>
      found[at] ? [] : { ...cited, role: at === 0 ? 'anchor' : cited.role },
    ),
  };
}
