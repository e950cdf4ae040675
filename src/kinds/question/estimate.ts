// What a question is expected to take. These figures are assumed: only earlier runs can correct them.

import type { RunContext } from '../../agents/run-context.ts';
import { sum } from '../../contracts/collections.ts';
import type { Workload } from '../../launch/estimate.ts';
import type { Stage } from '../../launch/stage.ts';
import type { Scope } from '../../plan/scope.ts';
import { tokensOf } from '../../plan/units.ts';

const PROMPT_TOKENS = 1500;
const SPLIT_RESEARCHERS = 4;
const LEAD_TOKENS = 3000;

export async function estimateQuestion({ manifest: { corpus } }: RunContext, { files }: Scope): Promise<Workload> {
  const tokens = sum(files, tokensOf);
  const isSplit = corpus?.mode === 'subagents' || corpus?.mode === 'hypotheses';
  const isWhole = corpus?.isWhole ?? false;
  const researchers: Stage = {
    name: 'researchers',
    role: 'researcher',
    // One that searches says little of one that is shown everything.
    includes: (_, run) => run.corpus?.isWhole === isWhole,
    isForPanel: true,
    usual: isWhole
      ? { calls: 1.2, growthTokens: 1000, outputTokens: 600 }
      : { calls: 5, growthTokens: Math.min(4000, tokens / 4), outputTokens: 1000 },
    agents: [{ tokens: PROMPT_TOKENS + (isWhole ? tokens : 0), count: isSplit ? SPLIT_RESEARCHERS : 1 }],
    doubt: isSplit ? [1.6, 1.8] : [1, 1.5],
  };
  const lead: Stage = {
    name: 'lead',
    role: 'lead',
    usual: { calls: 1.2, growthTokens: 2000, outputTokens: 600 },
    agents: [{ tokens: LEAD_TOKENS, count: isSplit ? 2.3 : 1.1 }],
    doubt: [1.3, 1.5],
  };
  const units = [{ files: files.map(({ path }) => path), tokens }];
  return { units, stages: [researchers, lead], mainRole: 'researcher' };
}
