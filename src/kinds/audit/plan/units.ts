// Which files share an auditor, and in which order the auditors start.
import type { Planning } from '../../../agents/planning/assign.ts';
import { severities } from '../../../contracts/choices.ts';
import { groupBy, sum } from '../../../contracts/collections.ts';
import type { Finding } from '../../../contracts/findings.ts';
import { checksOf, type Manifest } from '../../../contracts/manifest.ts';
import type { SnapshotFile, Span } from '../../../contracts/snapshot.ts';
import { type Cluster, planUnits, tokensOf, type Unit, type UnitLimits, wholeFile } from '../../../plan/units.ts';
import { byPath } from '../../../workspace/file-list.ts';
import { globMatcher } from '../../../workspace/globs.ts';
import type { CodeIndex } from '../../../workspace/index/code-index.ts';
import { isAuxiliary, isPlainData } from '../../../workspace/index/purpose.ts';
import { isThorough, sizesOf, UNIT_FILES } from './sizes.ts';

export type UnitPlanning = Pick<Planning, 'manifest' | 'source' | 'scope' | 'index'>;

/** How near a file is to the program's input, the riskiest first. */
const Exposure = { takesRequests: 0, reached: 1, other: 2, auxiliary: 3 };

export function hasFileChecks(manifest: Manifest): boolean {
  return checksOf(manifest).some(({ scope }) => scope === 'file');
}

/** Plain data is left to the rules, unless a glob or the whole scope can only be meant for it. */
export function plainDataIn({ manifest, scope: { files } }: Pick<Planning, 'manifest' | 'scope'>): Set<string> {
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
  const data = plainDataIn(planning);
  return planning.scope.files.filter(({ path }) => !data.has(path));
}

/** The spans of each unit, the riskiest unit first. */
export async function auditUnits(planning: UnitPlanning, candidates: Finding[]): Promise<Span[][]> {
  const { manifest, source } = planning;
  const files = filesToRead(planning);
  if (isShownWhole(planning)) return [files.map(wholeFile)];
  const index = await planning.index();
  const limits = sizesOf(manifest).unit;
  const exposureOf = exposuresIn(index);
  // What is reached changes with every new call, so it orders the units but does not cut them.
  const sectionOf = (path: string) => `${exposureOf(path) === Exposure.reached ? Exposure.other : exposureOf(path)}`;
  const units: Unit[] = [];
  for (const clusters of groupBy(clustersOf(files, index, limits, exposureOf), ({ path }) => sectionOf(path)).values())
    units.push(...(await planUnits(source, clusters, limits, index)));

  const weights = weightsOf(candidates, manifest);
  const ranked = units.map(({ spans }) => ({
    spans,
    exposure: Math.min(...spans.map(({ path }) => exposureOf(path))),
    weight: sum(spans, (span) => index.entryPointsIn(span).length + (weights.get(span.path) ?? 0)),
  }));
  return ranked.sort((a, b) => a.exposure - b.exposure || b.weight - a.weight).map(({ spans }) => spans);
}

function exposuresIn(index: CodeIndex): (path: string) => number {
  const front = new Set(index.entryPoints.map(({ handler }) => handler.path));
  const reached = new Set([...front, ...index.entryPoints.map(({ path }) => path)]);
  for (const path of reached) for (const other of index.dependenciesOf(path)) reached.add(other);
  return (path) => {
    if (front.has(path)) return Exposure.takesRequests;
    if (isAuxiliary(path)) return Exposure.auxiliary;
    return reached.has(path) ? Exposure.reached : Exposure.other;
  };
}

/** A file that only one other uses goes with that one, while they fill no more than half a unit. In path order. */
function clustersOf(
  files: SnapshotFile[],
  index: CodeIndex,
  limits: UnitLimits,
  exposureOf: (path: string) => number,
): Cluster[] {
  const live = files.filter(({ path }) => !isAuxiliary(path));
  const uses = live.flatMap(({ path }) => index.dependenciesOf(path).map((used) => ({ path, used })));
  const users = groupBy(uses, ({ used }) => used);
  const soleUserOf = ({ path }: SnapshotFile) =>
    exposureOf(path) !== Exposure.takesRequests && users.get(path)?.length === 1
      ? users.get(path)?.[0]?.path
      : undefined;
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
  for (const { severity, evidence } of candidates) {
    const path = evidence[0]?.path;
    if (path) weights.set(path, (weights.get(path) ?? 0) + severities.length - severities.indexOf(severity));
  }
  return weights;
}
