// What an audit reads once, at launch, so that the run depends on none of it afterwards.
import type { Manifest } from '../../contracts/manifest.ts';
import { MemoryFile } from '../../contracts/memory.ts';
import type { Report } from '../../contracts/report.ts';
import type { SnapshotFile } from '../../contracts/snapshot.ts';
import { baselineFor } from '../../findings/baseline.ts';
import { readYamlFile } from '../../plan/yaml-file.ts';
import { openReport } from '../../record/open.ts';
import { putArtifact, putJsonArtifact } from '../../store/artifacts.ts';
import { findManifest } from '../../store/runs.ts';
import { unlessDamaged } from '../../store/store.ts';
import { locateTarget } from '../../workspace/git/target.ts';
import { webOf } from '../../workspace/git/web.ts';
import { codeownersIn } from '../../workspace/owners.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import { readListing } from '../../workspace/snapshot/open.ts';
import type { Snapshot } from '../../workspace/source.ts';
import type { LaunchContext } from '../kind.ts';
import { storeAlerts } from './alerts/launch.ts';
import { carriedOver, stillValid } from './dismissals.ts';

/** Checks the baseline and the dismissals against the snapshot. */
export async function readEarlierRuns(
  context: LaunchContext,
  draft: Manifest,
): Promise<Pick<Manifest, 'baseline' | 'memory'>> {
  const { baseline, dismissals } = draft.request;
  const earlier = baseline === undefined ? undefined : await openReport(context, baseline);
  const file = dismissals === undefined ? undefined : await readYamlFile(dismissals, MemoryFile, 'dismissals file');
  if (!earlier && !file) return {};
  return withSource(context, draft, async (source) => ({
    ...(earlier && {
      baseline: await putJsonArtifact(context.store, {
        ...(await baselineFor(earlier, draft.snapshot.origin, source)),
        changedFiles: await changedFiles(context, earlier, source),
      }),
    }),
    ...(file && {
      memory: await stillValid(await carriedOver(file, source, draft), source, draft.createdAt.slice(0, 10)),
    }),
  }));
}

/** Undefined where this store does not have the earlier run's files. */
async function changedFiles(
  { store }: LaunchContext,
  { run, target }: Report,
  now: Snapshot,
): Promise<string[] | undefined> {
  if (target.tree === now.tree) return [];
  if (!(await store.list('runs')).includes(run)) return undefined;
  const { snapshot } = (await unlessDamaged(findManifest(store, run))) ?? {};
  const then = snapshot?.tree === target.tree && (await unlessDamaged(readListing(store, snapshot)));
  if (!then) return undefined;
  const notIn = (files: readonly SnapshotFile[], others: readonly SnapshotFile[]) => {
    const blobs = new Map(others.map(({ path, blob }) => [path, blob]));
    return files.flatMap(({ path, blob }) => (blobs.get(path) === blob ? [] : path));
  };
  return [...new Set([...notIn(now.files, then), ...notIn(then, now.files)])];
}

/** What is read from outside the snapshot. A fork has these from its parent. */
export async function readProjectInputs(
  context: LaunchContext,
  draft: Manifest,
): Promise<Pick<Manifest, 'codeowners' | 'web' | 'alerts'>> {
  const { path, alerts } = draft.request;
  const { origin } = draft.snapshot;
  const codeowners = await codeownersIn(origin.repository ?? (await locateTarget(path)).folder, context.notify);
  return {
    codeowners: codeowners === undefined ? undefined : await putArtifact(context.store, codeowners),
    web: await webOf(path, origin),
    alerts: alerts && (await storeAlerts(context, draft, alerts)),
  };
}
