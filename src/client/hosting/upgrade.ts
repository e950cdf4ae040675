import { UsageError } from '../../contracts/errors.ts';
import { type Manifest, workflowBundleOf } from '../../contracts/manifest.ts';
import { version } from '../../contracts/package.ts';
import type { History } from '../../runtime/replay.ts';
import { getArtifact } from '../../store/artifacts.ts';
import type { Session } from '../session.ts';
import { logToHome } from './host-log.ts';

/** A run may wait across an upgrade. Code that cannot replay its open execution must neither signal nor host it. */
export async function requireReplayable(session: Session, manifest: Manifest): Promise<void> {
  // A user's workflow is stored with its run, so an upgrade does not change it.
  if (manifest.version === version || manifest.request.playbook.code) return;
  const [{ client }, { replayHistories }] = await Promise.all([session.temporal(), import('../../runtime/replay.ts')]);
  await logToHome(session);
  const history = await client.workflow.getHandle(manifest.run).fetchHistory();
  const mismatch = await replayHistories(manifest.run, [history]);
  if (!mismatch) return;
  const able = lastHostOf(history) ?? manifest.version;
  throw new UsageError(
    `Muster ${version} cannot go on with run ${manifest.run}, and has left it as it was. ` +
      `Version ${able} can: resume it with that one.\n${mismatch.problem}`,
  );
}

export async function ownCodeOf({ store }: Session, manifest: Manifest): Promise<string | undefined> {
  const bundle = workflowBundleOf(manifest);
  return bundle && (await getArtifact(store, bundle)).toString();
}

function lastHostOf({ events }: History): string | undefined {
  const builds = (events ?? []).flatMap(({ workflowTaskCompletedEventAttributes: task }) =>
    task ? (task.workerVersion?.buildId ?? task.binaryChecksum ?? '') : [],
  );
  return /^muster-(.+)$/.exec(builds.at(-1) ?? '')?.[1];
}
