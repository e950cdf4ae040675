import { resolve } from 'node:path';
import type { RunContext } from '../../../agents/run-context.ts';
import { countBy, counted, groupBy } from '../../../contracts/collections.ts';
import { UsageError } from '../../../contracts/errors.ts';
import type { Manifest, RunPlaybook, RunRequest } from '../../../contracts/manifest.ts';
import type { Ref } from '../../../contracts/snapshot.ts';
import type { Workload } from '../../../launch/estimate.ts';
import type { Scope } from '../../../plan/scope.ts';
import { tokensOf } from '../../../plan/units.ts';
import { getJsonArtifact, putJsonArtifact } from '../../../store/artifacts.ts';
import { storeIdentity } from '../../../store/identity.ts';
import { withSource } from '../../../workspace/snapshot/bundled.ts';
import type { LaunchContext } from '../../kind.ts';
import type { AuditOptions } from '../launch.ts';
import { readAlertFiles } from './read.ts';
import { checksFor, type TakenAlerts, takeAlerts } from './take.ts';

/** For an estimate: the most of a file that is shown around an alert. */
const TOKENS_AN_ALERT = 700;

/** The scanner's rules take the place of the checks. A playbook that is named still gives its context, models and panel. */
export async function forAlerts(
  request: RunRequest,
  { alerts = [], playbook, goal, since }: AuditOptions,
): Promise<RunRequest> {
  if (goal !== undefined)
    throw new UsageError('--alerts judges what a scanner found, and searches for no --goal. Leave one out.');
  if (since !== undefined)
    throw new UsageError(
      '--alerts judges every alert, so it takes no --since. To fail only for new ones, use --baseline.',
    );
  const files = alerts.map((file) => resolve(file));
  const checks = checksFor(await readAlertFiles(files));
  const plain: RunPlaybook = { kind: 'audit', name: 'alerts', exclude: [], context: [], depth: 'standard' };
  const own = playbook === undefined ? plain : request.playbook;
  return { ...request, alerts: files, playbook: { ...own, checks } };
}

export async function storeAlerts(context: LaunchContext, draft: Manifest, files: string[]): Promise<Ref> {
  const runs = await readAlertFiles(files);
  const { maskKey } = await storeIdentity(context.store);
  const taken = await withSource(context, draft, (snapshot) => takeAlerts(runs, draft, snapshot, maskKey));
  return putJsonArtifact(context.store, taken);
}

/** For a dry run: which alerts would be judged, by file. */
export async function previewAlerts(
  { store, source }: RunContext,
  scope: Scope,
  ref: Ref,
): Promise<Pick<Workload, 'units' | 'excluded' | 'notices'>> {
  const { alerts } = await getJsonArtifact<TakenAlerts>(store, ref);
  const byFile = groupBy(
    alerts.filter(({ candidate }) => candidate),
    ({ path }) => path,
  );
  const units = [...byFile].map(([path, { length }]) => {
    const file = source.file(path);
    return { files: [path], tokens: Math.round(Math.min(file ? tokensOf(file) : 0, length * TOKENS_AN_ALERT)) };
  });
  const problems = countBy(alerts, ({ problem = '' }) => problem);
  return {
    units,
    excluded: scope.files.flatMap(({ path }) =>
      byFile.has(path) ? [] : { path, status: 'excluded', reason: 'no alert to judge' },
    ),
    notices: problems.map(
      ([problem, count]) => `${counted(count, 'alert')} would ${problem ? `not be judged: ${problem}` : 'be judged'}.`,
    ),
  };
}
