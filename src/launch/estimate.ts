import { modelOf } from '../agents/role.ts';
import { runContextOf } from '../agents/run-context.ts';
import { sum } from '../contracts/collections.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Cost, Estimate, StageEstimate } from '../contracts/estimate.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { PinnedModel } from '../contracts/model.ts';
import type { FileCoverage } from '../contracts/report.ts';
import { kindOf, type LaunchContext } from '../kinds/kind.ts';
import { costUsd, FLEX_SHARE } from '../models/prices.ts';
import { coverageOfExcluded, planScope } from '../plan/scope.ts';
import { withSource } from '../workspace/snapshot/bundled.ts';
import { type Habits, habitsOf, sizeOf } from './corrections.ts';
import { readEarlierRuns } from './earlier-runs.ts';
import { type Consumption, type Stage, usualConsumption } from './stage.ts';

/** What a kind expects a run to take. */
export interface Workload extends Pick<Estimate, 'units' | 'changes' | 'notices'> {
  /** The files in scope that no unit takes. */
  excluded?: FileCoverage[];
  /** In the order in which they run. */
  stages: Stage[];
  /** The role whose model stands for the run. */
  mainRole: string;
}

/** What a run would take. It calls no model and starts no server. */
export async function estimate(context: LaunchContext, manifest: Manifest): Promise<Estimate> {
  const kind = kindOf(context, manifest);
  if (kind.launch.estimateWhole) return kind.launch.estimateWhole(context, manifest);
  const workloadOf = kind.launch.estimate;
  if (!workloadOf) {
    throw new UsageError(
      `The request is valid, but a run of the kind ${kind.name} has no estimate. Cap it with a budget.`,
    );
  }
  return withSource(context, manifest, async (snapshot) => {
    const scope = planScope(snapshot.files, manifest.request);
    const workload = await workloadOf(runContextOf(manifest, context, snapshot), scope);
    const { units, excluded = [], stages, mainRole, ...preview } = workload;
    return {
      format: 1,
      kind: kind.name,
      playbook: manifest.request.playbook.name,
      model: modelOf({ kind, manifest }, { role: mainRole })?.name ?? null,
      files: scope.files.length - excluded.length,
      excluded: [...coverageOfExcluded(scope), ...excluded],
      units,
      sourceTokens: sum(units, ({ tokens }) => tokens),
      ...preview,
      ...(await forecast(context, manifest, stages)),
    };
  });
}

async function forecast(context: LaunchContext, manifest: Manifest, stages: Stage[]) {
  const kind = kindOf(context, manifest);
  const earlier = await readEarlierRuns(context.store, manifest, stages);
  const parts = stages.flatMap((stage) => {
    if (stage.agents.length === 0) return [];
    const { factor, fewer, more } = sizeOf(stage, stages, manifest, earlier);
    const models = (stage.isForPanel && manifest.panel) || [modelOf({ kind, manifest }, { role: stage.role })];
    return models.map((model) => {
      const habits = habitsOf(stage, stages, model, earlier);
      // The two doubts are independent. The stages' errors are not, since one model makes them, so those add up.
      const [low, high] = [Math.exp(-Math.hypot(habits.doubt, fewer)), Math.exp(Math.hypot(habits.doubt, more))];
      return { line: lineOf(stage, factor, model, habits), low, high };
    });
  });
  const total = (scale: (part: (typeof parts)[number]) => number): Cost => ({
    tokens: Math.round(sum(parts, (part) => scale(part) * (part.line.inputTokens + part.line.outputTokens))),
    usd: parts.some(({ line }) => line.usd === null) ? null : sum(parts, (part) => scale(part) * (part.line.usd ?? 0)),
  });
  return {
    likely: total(() => 1),
    least: total(({ low }) => low),
    most: total(({ high }) => high),
    basis: { runs: earlier.map((run) => run.manifest.run), stages: parts.map(({ line }) => line) },
  };
}

function lineOf(stage: Stage, factor: number, model: PinnedModel | undefined, habits: Habits): StageEstimate {
  const agents = stage.agents.map(({ tokens, count = 1, isReused }) => {
    const usual = usualConsumption(stage.usual, tokens, model);
    const inputTokens = usual.inputTokens * habits.inputTokens;
    const used = {
      calls: usual.calls * habits.calls,
      inputTokens,
      cachedInputTokens: inputTokens * habits.cachedShare(usual),
      outputTokens: usual.outputTokens * habits.outputTokens,
    };
    return { used, count: count * factor, isReused };
  });
  const paid = agents.filter(({ isReused }) => !isReused);
  const total = (field: keyof Consumption) => Math.round(sum(paid, ({ used, count }) => count * used[field]));
  const countOf = (some: typeof agents) => Math.round(10 * sum(some, ({ count }) => count)) / 10;
  return {
    name: stage.name,
    model: model?.name ?? null,
    agents: countOf(agents),
    reusedAgents: countOf(agents.filter(({ isReused }) => isReused)),
    calls: total('calls'),
    inputTokens: total('inputTokens'),
    cachedInputTokens: total('cachedInputTokens'),
    outputTokens: total('outputTokens'),
    usd: model?.price ? sum(paid, ({ used, count }) => count * priceOf(used, model)) : null,
  };
}

/** By its average call, since a price's tiers go by the size of one request. */
function priceOf({ calls, inputTokens, cachedInputTokens, outputTokens }: Consumption, model: PinnedModel): number {
  const each = costUsd(model.price, {
    inputTokens: inputTokens / calls,
    cachedInputTokens: cachedInputTokens / calls,
    outputTokens: outputTokens / calls,
  });
  return calls * (each ?? 0) * (model.flex ? FLEX_SHARE : 1);
}
