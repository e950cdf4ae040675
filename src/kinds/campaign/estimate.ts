import { counted, groupBy, sum } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Cost, Estimate, StageEstimate } from '../../contracts/estimate.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { estimate } from '../../launch/estimate.ts';
import type { LaunchContext } from '../kind.ts';
import { prepareMember } from './members.ts';
import { campaignOf } from './types.ts';

/** The sum of the repositories' own. It clones them, and the run then has only to fetch. */
export async function estimateCampaign(context: LaunchContext, campaign: Manifest): Promise<Estimate> {
  const { name, repositories } = campaignOf(campaign);
  const parts: [name: string, Estimate][] = [];
  const notices: string[] = [];
  for (const repository of repositories) {
    try {
      const { manifest } = await prepareMember(context, campaign, repository, { dryRun: true });
      parts.push([repository.name, await estimate(context, manifest)]);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      notices.push(`${repository.name} is left out: ${error.message}`);
    }
  }
  const all = parts.map(([, part]) => part);
  const costOf = (which: 'likely' | 'least' | 'most'): Cost => ({
    tokens: sum(all, (part) => part[which].tokens),
    usd: sumOfPrices(all.map((part) => part[which])),
  });
  const stages = groupBy(
    all.flatMap(({ basis }) => basis.stages),
    (stage) => `${stage.name} ${stage.model}`,
  );
  return {
    format: 1,
    kind: 'campaign',
    playbook: name,
    model: all[0]?.model ?? null,
    files: sum(all, ({ files }) => files),
    excluded: parts.flatMap(([at, { excluded }]) => excluded.map((file) => ({ ...file, path: `${at}/${file.path}` }))),
    units: parts.flatMap(([at, { units }]) =>
      units.map(({ files, tokens }) => ({ files: files.map((path) => `${at}/${path}`), tokens })),
    ),
    sourceTokens: sum(all, ({ sourceTokens }) => sourceTokens),
    changes: parts.flatMap(([at, { changes = [] }]) =>
      changes.map((file) => ({ ...file, path: `${at}/${file.path}` })),
    ),
    notices: [...notices, `${counted(parts.length, 'repository', 'repositories')}, each estimated as if it ran alone.`],
    likely: costOf('likely'),
    least: costOf('least'),
    most: costOf('most'),
    basis: {
      runs: [...new Set(all.flatMap(({ basis }) => basis.runs))],
      stages: [...stages.values()].map((same) => same.reduce(addStage)),
    },
  };
}

function addStage(a: StageEstimate, b: StageEstimate): StageEstimate {
  const counts = ['agents', 'reusedAgents', 'calls', 'inputTokens', 'cachedInputTokens', 'outputTokens'] as const;
  return { ...a, ...Object.fromEntries(counts.map((key) => [key, a[key] + b[key]])), usd: sumOfPrices([a, b]) };
}

function sumOfPrices(parts: { usd: number | null }[]): number | null {
  return parts.some(({ usd }) => usd === null) ? null : sum(parts, ({ usd }) => usd ?? 0);
}
