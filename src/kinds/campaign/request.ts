// From a campaign's file and flags to its request.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { someOf } from '../../contracts/collections.ts';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import type { RunPlaybook, RunRequest } from '../../contracts/manifest.ts';
import { builtInNames, loadPlaybook } from '../../launch/playbooks.ts';
import { existingPath, requestOf } from '../../launch/request.ts';
import type { Problem } from '../../plan/problems.ts';
import { printable } from '../../reports/text.ts';
import { requireSetupSandbox } from '../../workspace/commands/setup/confine.ts';
import { clonesFolder, noteRemote, remoteOfFolder } from '../../workspace/git/clones.ts';
import { kindNamed, type LaunchContext } from '../kind.ts';
import { baselinesFrom } from './baselines.ts';
import { type ListedRepository, pathFrom, readCampaignFile } from './file.ts';
import type { CampaignOptions } from './launch.ts';
import type { CampaignPlaybook, CampaignRepository } from './types.ts';

/** What only one kind of playbook takes: from the flags, and from an entry of the file. */
const OWN_FLAGS = {
  depth: '--depth',
  baseline: '--baseline',
  branch: '--branch',
  untilMerged: '--until-merged',
} as const;
const OWN_KEYS = ['setup', 'test', 'dismissals'] as const;

export async function campaignRequest(context: LaunchContext, given: CampaignOptions): Promise<RunRequest> {
  const file = await existingPath(given.file, 'Name a campaign file, such as one that `muster init campaign` writes.');
  const { name, each, listed } = await readCampaign(context, file);
  warnBeforeLaunch(context, each, listed, given);
  const hasSetup = [each, ...listed].some((entry) => Reflect.get(entry, 'setup'));
  if (hasSetup && given.sandbox !== false && context.server !== 'cluster') await requireSetupSandbox();

  // A schedule offers its last run, whatever the playbook is.
  const baseline = context.schedule && !takes(context, each, 'baseline') ? undefined : given.baseline;
  const options = memberOptions(context, each, { ...given, baseline });
  const baselines = baseline === undefined ? undefined : await baselinesFrom(context, baseline);
  const repositories: CampaignRepository[] = [];
  for (const entry of listed) {
    const { setup, test, dismissals } = entry;
    repositories.push({
      name: entry.name,
      source: await sourceOf(context, name, entry),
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

/** The playbook is loaded while the file is checked, so that a fault in it is told with its line. */
async function readCampaign(context: LaunchContext, file: string) {
  let each!: RunPlaybook;
  const { name, repositories: listed } = await readCampaignFile(file, async ({ playbook, repositories }) => {
    try {
      each = await loadPlaybook(context, await playbookNamedIn(file, playbook));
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
  return { name, each, listed };
}

/** A path that is relative to the file, or else a name. */
async function playbookNamedIn(file: string, playbook: string): Promise<string> {
  if ((await builtInNames()).includes(playbook)) return playbook;
  const path = pathFrom(dirname(file), playbook);
  return existsSync(path) || /[./\\]/.test(playbook) ? path : playbook;
}

function warnBeforeLaunch(
  context: LaunchContext,
  each: RunPlaybook,
  listed: ListedRepository[],
  given: CampaignOptions,
): void {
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
