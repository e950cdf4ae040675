import { runContextOf } from '../agents/run-context.ts';
import { sum } from '../contracts/collections.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Estimate } from '../contracts/estimate.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Capability } from '../contracts/model.ts';
import type { FileCoverage } from '../contracts/report.ts';
import { kindOf, type LaunchContext } from '../kinds/kind.ts';
import { costUsd } from '../models/prices.ts';
import { coverageOfExcluded, planScope } from '../plan/scope.ts';
import { withSource } from '../workspace/snapshot/bundled.ts';

/** For each unit: so many calls to a capability's model, each about as large as the unit's first request. */
type Calls = { capability: Capability; count: number; outputTokens: number }[];

/** What a kind expects a run to take. */
export interface Workload extends Pick<Estimate, 'units' | 'changes' | 'notices'> {
  /** The files in scope that no unit takes. */
  excluded?: FileCoverage[];
  /** The size of each agent's first request. */
  requestTokens: number[];
  least: Calls;
  /** Allows for reading around, follow-ups, verifiers and second attempts. */
  most: Calls;
}

/** What a run would take. It calls no model and starts no server. */
export async function estimate(context: LaunchContext, manifest: Manifest): Promise<Estimate> {
  const { name: kind, launch } = kindOf(context, manifest);
  const workloadOf = launch.estimate;
  if (!workloadOf)
    throw new UsageError(`The request is valid, but a run of the kind ${kind} has no estimate. Cap it with a budget.`);
  return withSource(context, manifest, async (snapshot) => {
    const scope = planScope(snapshot.files, manifest.request);
    const {
      units,
      excluded = [],
      requestTokens,
      least,
      most,
      ...preview
    } = await workloadOf(runContextOf(manifest, context, snapshot), scope);
    return {
      format: 1,
      kind,
      playbook: manifest.request.playbook.name,
      model: manifest.models?.[most[0]?.capability ?? 'explore'][0].name ?? null,
      files: scope.files.length - excluded.length,
      excluded: [...coverageOfExcluded(scope), ...excluded],
      units,
      sourceTokens: sum(units, ({ tokens }) => tokens),
      ...preview,
      least: totalOf(least, requestTokens, manifest),
      most: totalOf(most, requestTokens, manifest),
    };
  });
}

/** Priced call by call, since a price's tiers go by the size of one request. */
function totalOf(calls: Calls, requestTokens: number[], { models }: Manifest): Estimate['most'] {
  const parts = calls.flatMap(({ capability, count, outputTokens }) =>
    requestTokens.map((inputTokens) => ({
      count,
      tokens: inputTokens + outputTokens,
      usd: costUsd(models?.[capability][0].price ?? null, { inputTokens, cachedInputTokens: 0, outputTokens }),
    })),
  );
  return {
    tokens: sum(parts, ({ count, tokens }) => count * tokens),
    usd: parts.some(({ usd }) => usd === null) ? null : sum(parts, ({ count, usd }) => count * (usd ?? 0)),
  };
}
