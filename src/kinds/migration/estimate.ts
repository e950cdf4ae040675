// What a migration is expected to take. docs/cost.md says which figures were measured, and which are assumed.

import { preambleOf } from '../../agents/conversation.ts';
import { roomOf } from '../../agents/limits.ts';
import type { RunContext } from '../../agents/run-context.ts';
import type { ReviewedFile } from '../../contracts/actions.ts';
import { sum } from '../../contracts/collections.ts';
import { estimateTokens } from '../../contracts/tokens.ts';
import type { Workload } from '../../launch/estimate.ts';
import { type Conversation, following, plannedAgents, type Stage, volumeOf } from '../../launch/stage.ts';
import type { Scope } from '../../plan/scope.ts';
import { tokensOf } from '../../plan/units.ts';
import { getJsonArtifact } from '../../store/artifacts.ts';
import { locate } from './fixes/locate.ts';
import { provesFixes } from './fixes/tries.ts';
import { whyUnplanned, withFields } from './plan/plan.ts';
import type { PlannerTask } from './plan/planner.ts';
import { previewRules } from './plan/preview.ts';
import { firstPlan } from './plan/units.ts';
import { migrationOf } from './playbook.ts';
import type { Plan } from './types.ts';

const USUAL = {
  planner: { calls: 2.3, growthTokens: 1400, outputTokens: 600 },
  migrator: { calls: 1.1, growthTokens: 1500, outputTokens: 200 },
  fixer: { calls: 1.1, growthTokens: 1500, outputTokens: 400 },
  verifier: { calls: 1.1, growthTokens: 500, outputTokens: 100 },
  lead: { calls: 1.4, growthTokens: 1000, outputTokens: 220 },
} satisfies Record<string, Conversation>;

/** What a first request holds beside the prompt and the files: the task, an example, what a test said. */
const BRIEF_TOKENS = 700;
/** Of the units that rules seem to finish, so many fail their test: a share, and at least a few. */
const FAILING = { share: 0.04, units: 1.5, mostShare: 0.2 };
/** A planner's rewrites do most renames, even where code's own cannot. */
const RENAME_SHARE = 0.2;
/** Past the first units, learned rewrites leave a model this share. */
const LEARNING = { units: 16, share: 0.1 };
const FIX_VERIFIERS_EACH = 0.55;
const LEAD = { rounds: 1.4, tokens: 1800, aFile: 200, mostForFiles: 5000, aFinding: 300, most: 15_000 };

type Unit = Workload['units'][number];

export async function estimateMigration(context: RunContext, scope: Scope): Promise<Workload> {
  const { manifest, store } = context;
  const plan = manifest.plan ? await getJsonArtifact<Plan>(store, manifest.plan) : await firstPlan(context, scope);
  const playbook = withFields(migrationOf(manifest), plan.fields);
  const { review, unfinished } = await previewRules(context, playbook, plan.units.flat());
  const { facts, warnings, diff = '' } = review;
  const hasRules = playbook.rewrites.length + playbook.rename.length > 0;
  const units = plan.units.map((files) => ({ files, tokens: tokensIn(context, files) }));
  const planned = new Set(plan.units.flat());
  const planners: PlannerTask[] = playbook.planned ? [{ role: 'planner', current: plan.fields ?? {}, notes: [] }] : [];
  return {
    units,
    excluded: scope.files.flatMap(({ path }) =>
      planned.has(path) ? [] : { path, status: 'excluded', reason: whyUnplanned(manifest) },
    ),
    changes: await getJsonArtifact<ReviewedFile[]>(store, diff),
    notices: [
      ...(playbook.planned
        ? ["This is code's own plan, from the names in the goal. With a model, a planner starts from it."]
        : []),
      ...(plan.remarks ?? []),
      ...(hasRules ? facts.map(([label, value]) => `${label}: ${value}.`) : []),
      ...warnings,
    ],
    mainRole: 'migrator',
    stages: [
      { name: 'planner', role: 'planner', usual: USUAL.planner, agents: await plannedAgents(context, planners) },
      ...(provesFixes(manifest) ? await fixing(context) : [migrators(context, units, unfinished)]),
      lead(context, planned.size),
    ],
  };
}

/** The range reaches up to a model for every unit that rules leave, which is what it takes if nothing can be learned. */
function migrators(context: RunContext, units: Unit[], unfinished: Set<string>): Stage {
  const isLeft = ({ files }: Unit) => files.some((path) => unfinished.has(path));
  const left = units.filter(isLeft).length;
  const { planned, goal } = migrationOf(context.manifest);
  const unlearned = Math.min(1, (LEARNING.units + LEARNING.share * (left - LEARNING.units)) / left);
  const failing = Math.max(FAILING.share, Math.min(FAILING.mostShare, FAILING.units / units.length));
  const requestOf = requestSizer(context, 'migrator');
  const withShare = (ofLeft: number) =>
    units.map((unit) => ({ tokens: requestOf(unit.tokens), count: isLeft(unit) ? ofLeft : failing }));
  const agents = withShare(unlearned * (planned && /^rename\b/i.test(goal) ? RENAME_SHARE : 1));
  const more = Math.max(2.5, volumeOf(withShare(1)) / volumeOf(agents) || 0);
  return { name: 'migrators', role: 'migrator', usual: USUAL.migrator, agents, doubt: [planned ? 4 : 2.5, more] };
}

function lead({ manifest }: RunContext, files: number): Stage {
  const findings = manifest.request.mends?.findings.length ?? 0;
  const forFiles = Math.min(LEAD.mostForFiles, LEAD.tokens + LEAD.aFile * files);
  const agents = [{ tokens: Math.min(LEAD.most, forFiles + LEAD.aFinding * findings), count: LEAD.rounds }];
  return { name: 'lead', role: 'lead', usual: USUAL.lead, agents, doubt: [1.7, 1.7] };
}

async function fixing(context: RunContext): Promise<Stage[]> {
  const findings = context.manifest.request.mends?.findings ?? [];
  const located = await Promise.all(findings.map((finding) => locate(context.source, finding)));
  const requestOf = requestSizer(context, 'fixer');
  const agents = located.map(({ paths }) => ({ tokens: requestOf(tokensIn(context, paths)) }));
  const fixers: Stage = { name: 'fixers', role: 'fixer', usual: USUAL.fixer, agents, doubt: [1.1, 1.3] };
  const verifiers = following(fixers, FIX_VERIFIERS_EACH);
  return [fixers, { name: 'verifiers', role: 'fix-verifier', usual: USUAL.verifier, ...verifiers, doubt: [1.3, 1.3] }];
}

/** From the size of its files to that of a first request, which shows them only up to a third of the window. */
function requestSizer(context: RunContext, role: string): (tokens: number) => number {
  const preamble = estimateTokens(JSON.stringify(preambleOf({ role }, context)).length);
  const model = context.manifest.models?.edit[0];
  return (tokens) => preamble + BRIEF_TOKENS + Math.min(tokens, model ? roomOf(model) / 3 : Infinity);
}

function tokensIn({ source }: RunContext, paths: string[]): number {
  return sum(
    paths.flatMap((path) => source.file(path) ?? []),
    tokensOf,
  );
}
