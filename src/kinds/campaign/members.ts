// From one of a campaign's repositories to an ordinary launch.

import { runContextOf } from '../../agents/run-context.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { memberRun } from '../../contracts/protocol/run-state.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import { type Launch, type LaunchSettings, prepareLaunch } from '../../launch/launch.ts';
import { RecordReader } from '../../record/record.ts';
import { findMember } from '../../store/members.ts';
import { readState } from '../../store/runs.ts';
import { unlessDamaged } from '../../store/store.ts';
import { withClone } from '../../workspace/git/clones.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import { kindNamed, kindOf, type LaunchContext, launchContextWith } from '../kind.ts';
import { type CampaignRepository, campaignOf } from './types.ts';

/** Throws a UsageError if the repository cannot be cloned, or the launch is refused. */
export function prepareMember(
  context: LaunchContext,
  campaign: Manifest,
  { name, source, options: own }: CampaignRepository,
  { signal, ...settings }: Pick<LaunchSettings, 'dryRun' | 'taught'> & { signal?: AbortSignal },
): Promise<Launch> {
  const { each, options } = campaignOf(campaign);
  const { budget, concurrency, historyEvents } = campaign.limits;
  const prepare = (path: string) => {
    const given = { ...options, ...own, playbook: each.name, path, id: memberRun(campaign.run, name) };
    return prepareLaunch(
      launchContextWith(context, { pinnedPlaybook: each, notify() {} }),
      kindNamed(context, each.kind).launch,
      // The sizes of units follow from the whole budget, so they do not depend on what happens to be free.
      JSON.parse(JSON.stringify({ ...given, budgetTokens: budget.tokens, budgetUsd: budget.usd, concurrency })),
      { ...settings, historyEvents, campaign },
    );
  };
  return typeof source === 'string' ? prepare(source) : withClone(context, source, signal, prepare);
}

/** What the first of these runs that has anything to teach has learned. */
export async function firstLesson(
  context: LaunchContext,
  campaign: Manifest,
  teachers: string[],
  signal: AbortSignal,
): Promise<Ref | undefined> {
  for (const name of teachers) {
    const manifest = await unlessDamaged(findMember(context.store, campaign, name));
    const lesson = manifest && (await unlessDamaged(askToTeach(context, manifest, signal)));
    if (lesson) return lesson;
  }
  return undefined;
}

async function askToTeach(context: LaunchContext, manifest: Manifest, signal: AbortSignal): Promise<Ref | undefined> {
  const { teach } = kindOf(context, manifest);
  if (!teach) return undefined;
  const state = await readState(context.store, manifest);
  const record = await new RecordReader(context.store, manifest).read(state);
  return withSource(context, manifest, (snapshot) =>
    teach({ ...runContextOf(manifest, context, snapshot), ...record, budget: state.limits.budget, signal }),
  );
}
