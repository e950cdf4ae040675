import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { type Depth, depths } from '../../contracts/choices.ts';
import { someOf } from '../../contracts/collections.ts';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import type { RunPlaybook, RunRequest } from '../../contracts/manifest.ts';
import { memberRun } from '../../contracts/protocol/run-state.ts';
import { checkRunId } from '../../launch/launch.ts';
import type { LaunchOptions } from '../../launch/options.ts';
import { builtInNames, loadPlaybook } from '../../launch/playbooks.ts';
import { existingPath, requestOf } from '../../launch/request.ts';
import type { Problem } from '../../plan/problems.ts';
import { printable } from '../../reports/text.ts';
import { requireSetupSandbox } from '../../workspace/commands/setup/confine.ts';
import { clonesFolder, noteRemote, remoteOfFolder } from '../../workspace/git/clones.ts';
import { takeSnapshot } from '../../workspace/snapshot/take.ts';
import { type KindLaunch, kindNamed, type LaunchContext } from '../kind.ts';
import { baselinesFrom } from './baselines.ts';
import { estimateCampaign } from './estimate.ts';
import { type ListedRepository, pathFrom, readCampaignFile } from './file.ts';
import { type CampaignPlaybook, type CampaignRepository, campaignOf } from './types.ts';

export interface CampaignOptions extends Omit<LaunchOptions, 'path'> {
  file: string;
  depth?: Depth;
  /** An earlier campaign of this store. */
  baseline?: string;
  branch?: string;
  untilMerged?: boolean;
  sandbox?: boolean;
}

/** What only one kind of playbook takes: from the flags, and from an entry of the file. */
const OWN_FLAGS = {
  depth: '--depth',
  baseline: '--baseline',
  branch: '--branch',
  untilMerged: '--until-merged',
} as const;
const OWN_KEYS = ['setup', 'test', 'dismissals'] as const;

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

async function campaignRequest(context: LaunchContext, given: CampaignOptions): Promise<RunRequest> {
  const file = await existingPath(given.file, 'Name a campaign file, such as one that `muster init campaign` writes.');
  let each!: RunPlaybook;
  const { name, repositories: listed } = await readCampaignFile(file, async ({ playbook, repositories }) => {
    try {
      const isBuiltIn = (await builtInNames()).includes(playbook);
      const path = pathFrom(dirname(file), playbook);
      each = await loadPlaybook(context, isBuiltIn || !(existsSync(path) || /[./\\]/.test(playbook)) ? playbook : path);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return [{ path: ['playbook'], message: messageOf(error) }];
    }
    return repositories.flatMap((entry, index): Problem[] =>
      OWN_KEYS.filter((key) => entry[key] && !takes(context, each, key)).map((key) => ({
        path: ['repositories', index, key],
        message: `a playbook of the kind ${each.kind} has no use for this key`,
      })),
    );
  });
  const missing = listed.flatMap(({ path }) => (path && !existsSync(path) ? path : []));
  if (missing.length > 0)
    context.notify(printable(`These folders do not exist, and will be gaps: ${someOf(missing)}.`));

  const isPushed = given.untilMerged || given.allow?.includes('push_branch');
  if (takes(context, each, 'branch') && !isPushed && listed.some(({ url }) => url)) {
    context.notify(
      `The branches of addresses will be only in Muster's clones, under ${clonesFolder(context.home)}. ` +
        'To get them out, stop now and add --until-merged or --allow push_branch.',
    );
  }
  const hasSetup = [each, ...listed].some((entry) => Reflect.get(entry, 'setup'));
  if (hasSetup && given.sandbox !== false && context.server !== 'cluster') await requireSetupSandbox();

  // A schedule offers its last run, whatever the playbook is.
  const baseline = context.schedule && !takes(context, each, 'baseline') ? undefined : given.baseline;
  const options = memberOptions(context, each, { ...given, baseline });
  const baselines = baseline === undefined ? undefined : await baselinesFrom(context, baseline);
  const repositories: CampaignRepository[] = [];
  for (const entry of listed) {
    const { setup, test, dismissals } = entry;
    const source = await sourceOf(context, name, entry);
    repositories.push({
      name: entry.name,
      source,
      after: entry.after,
      options: { setup, test, dismissals, baseline: baselines?.get(entry.name) },
    });
  }
  const playbook: CampaignPlaybook = {
    kind: 'campaign',
    name,
    exclude: [],
    context: [],
    models: each.models,
    each,
    repositories,
    options,
  };
  return requestOf({ ...given, path: file, allow: undefined }, playbook);
}

function memberOptions(context: LaunchContext, each: RunPlaybook, given: CampaignOptions): Record<string, unknown> {
  for (const [key, flag] of Object.entries(OWN_FLAGS)) {
    if (Reflect.get(given, key) !== undefined && !takes(context, each, key))
      throw new UsageError(`${flag} does not apply to ${each.name}, which is of the kind ${each.kind}. Leave it out.`);
  }
  const { include, exclude, model, unitFiles, fresh, allow, depth, branch, untilMerged, sandbox } = given;
  const isWaived = sandbox === false && takes(context, each, 'sandbox');
  return {
    include,
    exclude,
    model,
    unitFiles,
    fresh,
    allow,
    depth,
    branch,
    untilMerged,
    sandbox: isWaived ? false : undefined,
  };
}

function takes(context: LaunchContext, { kind }: RunPlaybook, option: string): boolean {
  return Object.hasOwn(kindNamed(context, kind).launch.options, option);
}

/** A schedule works on fresh commits, so its folders are cloned too. */
async function sourceOf(
  { home, schedule }: LaunchContext,
  campaign: string,
  { name, path = '', url, ref }: ListedRepository,
) {
  const owner = schedule ?? campaign;
  if (url) return noteRemote(home, owner, { name, address: url, ref });
  return (schedule && (await remoteOfFolder(home, owner, name, path))) || path;
}
