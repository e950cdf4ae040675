import { resolve } from 'node:path';
import { z } from 'zod';
import { type Depth, depths } from '../../contracts/choices.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Manifest, RunRequest, Since } from '../../contracts/manifest.ts';
import type { PinnedModel } from '../../contracts/model.ts';
import { pinPanel } from '../../launch/models.ts';
import type { LaunchOptions } from '../../launch/options.ts';
import { loadPlaybookAs } from '../../launch/playbooks.ts';
import { requestOf, requireScope } from '../../launch/request.ts';
import { dialectOf } from '../../models/dialects.ts';
import { providerOf } from '../../models/providers.ts';
import { openReport } from '../../record/open.ts';
import { changedSince, recentlyChanged } from '../../workspace/git/since.ts';
import type { KindLaunch, LaunchContext } from '../kind.ts';
import { forAlerts } from './alerts/launch.ts';
import { estimateAudit } from './estimate.ts';
import { readEarlierRuns, readProjectInputs } from './inputs.ts';
import { UNIT_FILES } from './plan/sizes.ts';
import { type AuditPlaybook, auditPlaybooks, playbookForGoal } from './playbook.ts';
import { hasRules } from './scan.ts';

export interface AuditOptions extends LaunchOptions {
  playbook?: string;
  goal?: string;
  depth?: Depth;
  /** Other scanners' SARIF files. */
  alerts?: string[];
  since?: string;
  baseline?: string;
  dismissals?: string;
}

const Text = z.string().optional();

export const auditLaunch: KindLaunch<AuditOptions> = {
  options: {
    playbook: Text,
    goal: Text,
    depth: z.enum(depths).optional(),
    alerts: z.array(z.string()).min(1).optional(),
    since: Text,
    baseline: Text,
    dismissals: Text,
  },

  async request(context, options) {
    const { depth, since, baseline, dismissals } = options;
    const common = await requestOf(options, await choosePlaybook(context, options), UNIT_FILES);
    const request = { ...common, depth, baseline, dismissals: dismissals && resolve(dismissals) };
    if (options.alerts) return forAlerts(request, options);
    return since === undefined ? request : { ...request, since: await scopeSince(context, request, since) };
  },

  async prepare(context, draft) {
    await requireScope(context, draft);
    warnOfCyberPolicy(context, draft);
    const { panel } = draft.request.playbook as AuditPlaybook;
    return {
      ...(await readEarlierRuns(context, draft)),
      ...(!draft.request.forkOf && (await readProjectInputs(context, draft))),
      depth: depthOf(draft.request),
      recent: draft.models && !draft.request.forkOf ? await recentlyChanged(draft.request.path) : undefined,
      panel: draft.models && panel ? await pinPanel(context, panel) : undefined,
    };
  },

  /** Rules alone must never be mistaken for the audit that was asked for. */
  checkWithoutModel({ playbook, allow, model, alerts }, remedy, gates) {
    if (alerts) throw new UsageError(`--alerts needs a model, which judges them. ${remedy}.`);
    const { name, goal, checks = [] } = playbook;
    if (allow?.length) throw new UsageError(`--allow needs a model, since only the lead asks for actions. ${remedy}.`);
    if (goal !== undefined && checks.some(({ id }) => id === 'goal'))
      throw new UsageError(`--goal needs a model. ${remedy}.`);
    if (!checks.some(hasRules))
      throw new UsageError(`The playbook ${name} has no rules, so it needs a model. ${remedy}.`);
    if (gates.length === 0 || model === false) return;
    throw new UsageError(
      `No model is configured, so ${gates.join(' and ')} would rest on rules alone. ${remedy}, or pass --no-model if that is meant.`,
    );
  },

  estimate: estimateAudit,
};

/** A user's playbook that names no depth pays for no phase that it did not ask for. */
function depthOf({ depth, playbook }: RunRequest): Depth {
  const isGoal = playbook.name === 'goal' && playbook.checks?.[0]?.description === playbook.goal?.trim();
  return depth ?? playbook.depth ?? (isGoal ? 'standard' : 'quick');
}

async function choosePlaybook(context: LaunchContext, { playbook: name, goal }: AuditOptions): Promise<AuditPlaybook> {
  if (goal !== undefined && name === undefined) return playbookForGoal(goal);
  const playbook = await loadPlaybookAs(context, name ?? 'security', auditPlaybooks);
  if (goal === undefined) return playbook;
  const checks = [...playbook.checks.filter(({ id }) => id !== 'goal'), ...playbookForGoal(goal).checks];
  return { ...playbook, goal, checks };
}

/** What has changed, and the files of the baseline's findings that have evidence there: those may stand or fall now. */
async function scopeSince(context: LaunchContext, { path, baseline }: RunRequest, ref: string): Promise<Since> {
  const since = await changedSince(path, ref);
  const changed = new Set(since.paths);
  const { findings = [] } = baseline === undefined ? {} : await openReport(context, baseline);
  const touched = findings.filter(({ evidence }) => evidence.some((cited) => changed.has(cited.path)));
  const anchors = touched.flatMap(({ evidence }) => evidence[0]?.path ?? []);
  return { ...since, paths: [...new Set([...changed, ...anchors])].sort() };
}

/** Said before the first call, since OpenAI can block an organization for what it flags. */
function warnOfCyberPolicy({ config, notify }: LaunchContext, { request, models }: Manifest): void {
  const isOpenAi = (model: PinnedModel) => dialectOf(providerOf(config, model) ?? model).name === 'openai';
  const all = Object.values(models ?? {}).flat();
  if (request.playbook.name !== 'security' || !all.some(isOpenAi)) return;
  notify(
    "OpenAI may flag security work under its cyber policy, and block the user or organization that repeats it. The run pauses after 3 flags. OpenAI's Trusted Access for Cyber allows such work.",
  );
}
