import type { Planning } from '../../../agents/planning/assign.ts';
import { severities } from '../../../contracts/choices.ts';
import { groupBy, sum } from '../../../contracts/collections.ts';
import type { Finding } from '../../../contracts/findings.ts';
import type { Manifest } from '../../../contracts/manifest.ts';
import type { SnapshotFile, Span } from '../../../contracts/snapshot.ts';
import type { Cluster, Unit, UnitLimits } from '../../../plan/units.ts';
import { planUnits, tokensOf, wholeFile } from '../../../plan/units.ts';
import { byPath } from '../../../workspace/file-list.ts';
import { globMatcher } from '../../../workspace/globs.ts';
import type { CodeIndex } from '../../../workspace/index/code-index.ts';
import { isAuxiliary, isPlainData } from '../../../workspace/index/purpose.ts';
import { isThorough, sizesOf, UNIT_FILES } from './sizes.ts';
// Which files share an auditor, and in which order the auditors start.

export type UnitPlanning = Pick<Planning, 'manifest' | 'source' | 'scope' | 'index'>;

/** What a file is to the running program, in the order of risk. */
const Part = { takesRequests: 0, reached: 1, other: 2, auxiliary: 3 };

/** Plain data is left to the rules, unless a glob or the whole scope can only be meant for it. */
export function dataIn({ manifest, scope: { files } }: Pick<Planning, 'manifest' | 'scope'>): Set<string> {
  const data = isThorough(manifest) ? files.filter(isPlainData) : [];
  if (data.length === 0 || data.length === files.length) return new Set();
  const { include, playbook } = manifest.request;
  const isForData = (matches: (path: string) => boolean) =>
    files.every((file) => !matches(file.path) || isPlainData(file));
  const isAskedFor = globMatcher(
    [...include, ...(playbook.files ?? [])].filter((glob) => isForData(globMatcher([glob]))),
  );
  return new Set(data.flatMap(({ path }) => (isAskedFor(path) ? [] : path)));
}

/** Whether one auditor is shown all that is in scope. `--unit-files` asks for units. */
export function isShownWhole(planning: Pick<Planning, 'manifest' | 'scope'>): boolean {
  const { manifest } = planning;
  return (
    isThorough(manifest) &&
    manifest.request.unitFiles === UNIT_FILES &&
    sum(filesToRead(planning), tokensOf) <= sizesOf(manifest).whole
  );
}

function filesToRead(planning: Pick<Planning, 'manifest' | 'scope'>): SnapshotFile[] {
  const data = dataIn(planning);
  return planning.scope.files.filter(({ path }) => !data.has(path));
}

/** The spans of each unit, the riskiest unit first. */
export async function auditUnits(planning: UnitPlanning, candidates: Finding[]): Promise<Span[][]> {
  const { manifest, source } = planning;
  const files = filesToRead(planning);
  if (isShownWhole(planning)) return [files.map(wholeFile)];
  const index = await planning.index();
  const limits = sizesOf(manifest).unit;
  const partOf = partsIn(index);
  // What is reached changes with every new call, so it orders the units but does not cut them.
  const sectionOf = (path: string) => `${partOf(path) === Part.reached ? Part.other : partOf(path)}`;
  const units: Unit[] = [];
  for (const clusters of groupBy(clustersOf(files, index, limits, partOf), ({ path }) => sectionOf(path)).values())
    units.push(...(await planUnits(source, clusters, limits, index)));

  const weights = weightsOf(candidates, manifest);
  const ranked = units.map(({ spans }) => ({
    spans,
    part: Math.min(...spans.map(({ path }) => partOf(path))),
    weight: sum(spans, (span) => index.entryPointsIn(span).length + (weights.get(span.path) ?? 0)),
  }));
  return ranked.sort((a, b) => a.part - b.part || b.weight - a.weight).map(({ spans }) => spans);
}

function partsIn(index: CodeIndex): (path: string) => number {
  const front = new Set(index.entryPoints.map(({ handler }) => handler.path));
  const reached = new Set([...front, ...index.entryPoints.map(({ path }) => path)]);
  for (const path of reached) for (const other of index.dependenciesOf(path)) reached.add(other);
  return (path) => {
    if (front.has(path)) return Part.takesRequests;
    if (isAuxiliary(path)) return Part.auxiliary;
    return reached.has(path) ? Part.reached : Part.other;
  };
}

/** A file that only one other uses goes with that one, while they fill no more than half a unit. In path order. */
function clustersOf(
  files: SnapshotFile[],
  index: CodeIndex,
  limits: UnitLimits,
  partOf: (path: string) => number,
): Cluster[] {
  const live = files.filter(({ path }) => !isAuxiliary(path));
  const uses = live.flatMap(({ path }) => index.dependenciesOf(path).map((used) => ({ path, used })));
  const users = groupBy(uses, ({ used }) => used);
  const soleUserOf = ({ path }: SnapshotFile) =>
    partOf(path) !== Part.takesRequests && users.get(path)?.length === 1 ? users.get(path)?.[0]?.path : undefined;
  const followers = groupBy(live, (file) => soleUserOf(file) ?? '');
  const placed = new Set<SnapshotFile>();
  const clusters: Cluster[] = [];
  for (const head of [...files.filter((file) => !soleUserOf(file)), ...files]) {
    if (placed.has(head)) continue;
    const members = [head];
    placed.add(head);
    for (const member of members) {
      for (const file of followers.get(member.path) ?? []) {
        const hasRoom = members.length < limits.files / 2 && sum([...members, file], tokensOf) <= limits.tokens / 2;
        if (!hasRoom || placed.has(file)) continue;
        members.push(file);
        placed.add(file);
      }
    }
    clusters.push({ path: head.path, files: members });
  }
  return clusters.sort(byPath);
}

/** By path: a rule's match counts by its severity, and a recent change as much as a middling match. */
function weightsOf(candidates: Finding[], { recent = [] }: Manifest): Map<string, number> {
  const weights = new Map(recent.map((path) => [path, 3]));
  for (const {
    severity,
    evidence: [anchor],
  } of candidates) {
    if (anchor)
      weights.set(anchor.path, (weights.get(anchor.path) ?? 0) + severities.length - severities.indexOf(severity));
  }
  return weights;
}
