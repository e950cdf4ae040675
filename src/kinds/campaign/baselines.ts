import { UsageError } from '../../contracts/errors.ts';
import { findRun } from '../../record/runs.ts';
import { findMember } from '../../store/members.ts';
import { readState } from '../../store/runs.ts';
import { unlessDamaged } from '../../store/store.ts';
import type { LaunchContext } from '../kind.ts';
import { campaignOf } from './types.ts';

/** By repository, its last complete run: that of the earlier campaign, or else the one that that campaign compared with. */
export async function baselinesFrom(context: LaunchContext, name: string): Promise<Map<string, string>> {
  const { store } = context;
  const earlier = await findRun(context, name);
  if (!earlier.members) throw new UsageError(`Run ${earlier.run} is no campaign. Give --baseline an earlier campaign.`);
  const stored = new Set(await store.list('runs'));
  const baselines = new Map<string, string>();
  for (const { name: repository, options } of campaignOf(earlier).repositories) {
    const member = await unlessDamaged(findMember(store, earlier, repository));
    const state = member && (await unlessDamaged(readState(store, member)));
    const run = state?.status === 'complete' ? state.run : options.baseline;
    if (typeof run === 'string' && stored.has(run)) baselines.set(repository, run);
  }
  return baselines;
}
