import type { ActivityContext } from '../../activities/define.ts';
import type { Member } from '../../contracts/campaign.ts';
import { NothingToDo, UsageError } from '../../contracts/errors.ts';
import { type Manifest, memoOf, workflowTypeOf } from '../../contracts/manifest.ts';
import { hasEnded, isAtRest, nextEpoch, type Position, type RunState } from '../../contracts/protocol/run-state.ts';
import { NOTHING } from '../../contracts/protocol/spending.ts';
import { spendingOf } from '../../record/ledger.ts';
import { RecordReader } from '../../record/record.ts';
import { printable } from '../../reports/text.ts';
import { findMember } from '../../store/members.ts';
import { readState, writeState } from '../../store/runs.ts';
import { type Store, unlessDamaged } from '../../store/store.ts';
import { kindNamed, type LaunchContext } from '../kind.ts';
import { firstLesson, prepareMember } from './members.ts';
import { campaignOf } from './types.ts';

/** How a run's workflow is started; or why it is not. */
export type MemberStart =
  | { workflowType: string; state: RunState; memo: Record<string, unknown>; hasEndedBefore: boolean }
  | { ended: Partial<Member> };

export type CampaignActivities = typeof campaignActivities;

const MAX_PROBLEM_CHARS = 600;

export const campaignActivities = {
  /** The runs that an earlier epoch has completed stay as they are. */
  async planCampaign({ manifest, store, launching }: ActivityContext, _: Position) {
    const { repositories } = campaignOf(manifest);
    const members: Member[] = [];
    for (const { name, after } of repositories) {
      const found = await unlessDamaged(findMember(store, manifest, name));
      const { status, ...figures } = (found && (await unlessDamaged(figuresOf(store, found)))) ?? { spent: NOTHING };
      members.push({
        name,
        sent: 0,
        ...(after.length > 0 && { after }),
        ...figures,
        ...(status === 'complete' && { status }),
      });
    }
    return { members, changesCode: changesCode(launching, manifest) };
  },

  /** On the host, which has the user's folders and git credentials. */
  async launchMember(
    { manifest, store, launching, signal }: ActivityContext,
    _: Position,
    name: string,
    teachers: string[],
  ): Promise<MemberStart> {
    const repository = campaignOf(manifest).repositories.find((each) => each.name === name);
    if (!repository) throw new Error(`The campaign has no repository ${name}.`);
    try {
      const existing = await findMember(store, manifest, name);
      if (existing) return startOf(existing, await readState(store, existing));
      const taught = await firstLesson(launching, manifest, teachers, signal);
      const launch = await prepareMember(launching, manifest, repository, { taught, signal });
      if (!launch.isNew)
        throw new UsageError(`Another run has the id ${launch.manifest.run}. Launch with another --id.`);
      const member = await launch.record();
      return startOf(member, await readState(store, member));
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      // A repository that needs no change is done. One in which an audit would read nothing is not known to be clean.
      const isDone = error instanceof NothingToDo && changesCode(launching, manifest);
      const problem = printable(isDone ? error.finding : error.message).slice(0, MAX_PROBLEM_CHARS);
      return { ended: { status: isDone ? 'complete' : 'failed', problem } };
    }
  },

  /** For a run whose workflow is gone. One that was at rest goes on; any other was terminated, and has failed. */
  async recoverMember({ manifest, store }: ActivityContext, _: Position, name: string): Promise<MemberStart> {
    const member = await findMember(store, manifest, name);
    if (!member) throw new UsageError('Its run is no longer in the store.');
    const state = await readState(store, member);
    if (isAtRest(state)) return startOf(member, state);
    const errors = [...state.errors, 'The workflow ended early.'];
    if (!hasEnded(state.status))
      await writeState(store, { ...state, status: 'failed', errors, revision: state.revision + 1 });
    return { ended: await figuresOf(store, member) };
  },
};

function changesCode(context: LaunchContext, campaign: Manifest): boolean {
  return kindNamed(context, campaignOf(campaign).each.kind).teach !== undefined;
}

function startOf(manifest: Manifest, stored: RunState): MemberStart {
  const state = isAtRest(stored) ? stored : nextEpoch(stored);
  return {
    workflowType: workflowTypeOf(manifest),
    state,
    memo: memoOf(manifest, state),
    hasEndedBefore: hasEnded(stored.status),
  };
}

/** A run that was cut short never settled its leases, so its journals say what it has spent. */
async function figuresOf(
  store: Store,
  manifest: Manifest,
): Promise<Pick<Member, 'status' | 'spent' | 'unused' | 'findings' | 'asked' | 'following'>> {
  const state = await readState(store, manifest);
  const { status, findings, actions, following } = state;
  const { spent, unused } =
    status === 'complete' ? state : spendingOf(await new RecordReader(store, manifest).readWhatIsSound(state));
  return { status, spent, unused, findings, asked: actions.length, following };
}
