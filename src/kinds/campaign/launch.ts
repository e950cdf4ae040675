import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { type Depth, depths } from '../../contracts/choices.ts';
import { UsageError } from '../../contracts/errors.ts';
import { memberRun } from '../../contracts/protocol/run-state.ts';
import { checkRunId } from '../../launch/launch.ts';
import type { LaunchOptions } from '../../launch/options.ts';
import { takeSnapshot } from '../../workspace/snapshot/take.ts';
import { type KindLaunch, kindNamed } from '../kind.ts';
import { estimateCampaign } from './estimate.ts';
import { campaignRequest } from './request.ts';
import { campaignOf } from './types.ts';

export interface CampaignOptions extends Omit<LaunchOptions, 'path'> {
  file: string;
  depth?: Depth;
  /** An earlier campaign of this store. */
  baseline?: string;
  branch?: string;
  untilMerged?: boolean;
  sandbox?: boolean;
}

const [Text, Flag] = [z.string().optional(), z.boolean().optional()];

export const campaignLaunch: KindLaunch<CampaignOptions> = {
  options: {
    file: z.string(),
    depth: z.enum(depths).optional(),
    baseline: Text,
    branch: Text,
    untilMerged: Flag,
    sandbox: Flag,
  },
  request: campaignRequest,

  /** The file may hold credentials, so a campaign's snapshot is of nothing. */
  async freeze(context, { request: { path } }, forked) {
    if (forked)
      throw new UsageError(
        `A campaign cannot be forked. Launch \`muster campaign ${path}\` again: finished work is reused.`,
      );
    const empty = await mkdtemp(join(tmpdir(), 'muster-'));
    const snapshot = await takeSnapshot(context, empty).finally(() => rm(empty, { recursive: true }));
    return { snapshot: { ...snapshot, origin: { path, repository: null, prefix: '', commit: null } } };
  },

  async prepare(_, draft) {
    const members = campaignOf(draft).repositories.map(({ name }) => name);
    for (const name of members) checkRunId(memberRun(draft.run, name));
    return { members };
  },

  checkWithoutModel(request, remedy, gates, context) {
    const { each, options } = campaignOf({ request });
    const own = { ...request, playbook: each, allow: options.allow as string[] | undefined };
    kindNamed(context, each.kind).launch.checkWithoutModel?.(own, remedy, gates, context);
  },

  estimateWhole: estimateCampaign,
};
