import { randomBytes, randomInt } from 'node:crypto';
import type { z } from 'zod';
import { UsageError } from '../contracts/errors.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { version } from '../contracts/package.ts';
import { type KindLaunch, kindOf, type LaunchContext } from '../kinds/kind.ts';
import { loadApprovers } from '../signatures/approvers.ts';
import { markLaunch } from '../store/launches.ts';
import { leaseToWrite, pin, unpin } from '../store/leases.ts';
import { createManifest, findManifest, readManifest } from '../store/runs.ts';
import { takeSnapshot } from '../workspace/snapshot/take.ts';
import { attach } from './attach.ts';
import { checkPrices, chooseModels, HOW_TO_ADD_A_MODEL } from './models.ts';
import { checkOptions, type LaunchOptions, launchOptions } from './options.ts';
import { checkAllowed } from './request.ts';
import { pinTools } from './tools.ts';

/** Short enough to replay in about a second, which a host that takes a run over has to do. */
const HISTORY_EVENTS = 5000;

/** A run that has been checked and has its files frozen. Nothing has been spent or started. */
export interface Launch {
  manifest: Manifest;
  /** False where the id names a run with the same request, which is then the one meant. */
  isNew: boolean;
  /** Stores the run, which can then be started. */
  record(): Promise<Manifest>;
}

export interface LaunchSettings {
  /** How an error about an option names whoever was given it. */
  caller?: string;
  /** The options that the caller handles itself. */
  ownOptions?: z.ZodRawShape;
  /** The options, as the user spells them, by which something rests on the findings. */
  gates?: string[];
  /** For an estimate alone: no existing run is looked for, and no model is needed. */
  dryRun?: boolean;
  /** Wraps the slow part. */
  whileFreezing?(work: Promise<Manifest>): Promise<Manifest>;
  /** Lets a test have a small run continue as new. */
  historyEvents?: number;
  /** The campaign that launches it, whose models and tools it takes; and what that has learned so far. */
  campaign?: Manifest;
  taught?: Manifest['taught'];
}

/** The one way from options to a run, for every front end and for an activity. */
export async function prepareLaunch<Options extends LaunchOptions>(
  context: LaunchContext,
  launcher: Pick<KindLaunch<Options>, 'options' | 'request'>,
  options: Options,
  settings: LaunchSettings = {},
): Promise<Launch> {
  const { caller = 'A launch', ownOptions, gates = [], dryRun, campaign, taught } = settings;
  checkOptions(caller, { ...ownOptions, ...launchOptions, ...launcher.options }, options);
  const request = await launcher.request(context, options);
  const run = options.id === undefined ? newRunId(request.playbook.kind) : checkRunId(options.id);
  const existing = dryRun ? undefined : await findManifest(context.store, run);
  if (existing)
    return { manifest: await attach(context, existing, request), isNew: false, record: async () => existing };

  const { concurrency = context.config.concurrency, budgetTokens: tokens, budgetUsd: usd, failOn } = options;
  const limits = { concurrency, budget: { tokens, usd }, historyEvents: settings.historyEvents ?? HISTORY_EVENTS };
  const drafting = draftManifest(context, { run, request, limits, failOn, taught }, campaign);
  const manifest = await (settings.whileFreezing?.(drafting) ?? drafting);
  const remedy = request.model === false ? 'Leave --no-model out' : HOW_TO_ADD_A_MODEL;
  if (!dryRun && !manifest.models)
    kindOf(context, manifest).launch.checkWithoutModel?.(request, remedy, gates, context);
  return { manifest, isNew: true, record: () => recordRun(context, manifest) };
}

/** What it stores is pinned until the run is recorded, so that `gc` leaves it alone. */
async function draftManifest(
  context: LaunchContext,
  given: Pick<Manifest, 'run' | 'request' | 'limits' | 'failOn' | 'taught'>,
  campaign?: Manifest,
): Promise<Manifest> {
  const { store, server } = context;
  const { request, limits } = given;
  const { freeze, prepare } = kindOf(context, given).launch;
  const release = await leaseToWrite(store);
  try {
    const forked = request.forkOf === undefined ? undefined : await readManifest(store, request.forkOf);
    const approvers = campaign ? campaign.approvers : ((await loadApprovers(context.config)) ?? forked?.approvers);
    const models = campaign ? campaign.models : await chooseModels(context, request, forked);
    checkPrices({ models }, limits.budget);
    const frozen = (await freeze?.(context, { request, models }, forked)) ?? {
      snapshot: forked?.snapshot ?? (await takeSnapshot(context, request.path)),
    };
    await checkAllowed(context, request, frozen);
    const draft: Manifest = {
      format: 1,
      ...given,
      parent: campaign && { run: campaign.run, nonce: campaign.nonce },
      schedule: context.schedule,
      nonce: randomBytes(8).toString('hex'),
      createdAt: new Date().toISOString(),
      version,
      ...frozen,
      models,
      server,
      baseline: forked?.baseline,
      memory: forked?.memory,
      alerts: forked?.alerts,
      codeowners: forked?.codeowners,
      web: forked?.web,
      approvers,
      isFromCampaign: forked?.parent ? true : forked?.isFromCampaign,
    };
    const inheritsFrom = forked ?? campaign;
    const manifest = {
      ...draft,
      ...(await prepare?.(context, draft)),
      tools: inheritsFrom ? inheritsFrom.tools : await pinTools(context, request),
    };
    checkPrices(manifest, limits.budget);
    await pin(store, manifest.nonce, manifest);
    return manifest;
  } finally {
    await release();
  }
}

async function recordRun(context: LaunchContext, draft: Manifest): Promise<Manifest> {
  const manifest = (await kindOf(context, draft).launch.finish?.(context, draft)) ?? draft;
  const isNew = await createManifest(context.store, manifest);
  if (isNew) await markLaunch(context.store, manifest);
  await unpin(context.store, manifest.nonce);
  return isNew ? manifest : attach(context, await readManifest(context.store, manifest.run), manifest.request);
}

export function checkRunId(id: string): string {
  if (/^[A-Za-z0-9][\w.-]{0,99}$/.test(id) && id !== 'last') return id;
  throw new UsageError(
    `"${id}" cannot be a run's id. Use up to 100 letters, digits, ".", "_" and "-", starting with a letter or digit, and not "last".`,
  );
}

/** The random part comes first, so that a few letters are a unique prefix. */
function newRunId(kind: string): string {
  const letters = Array.from({ length: 6 }, () => 'bcdfghjkmnpqrstvwxz23456789'.charAt(randomInt(27)));
  return `${letters.join('')}-${kind}`;
}
