import { firstRequestOf } from '../agents/estimate.ts';
import { findOffer } from '../agents/reuse/offers.ts';
import { modelOf } from '../agents/role.ts';
import type { RunContext } from '../agents/run-context.ts';
import type { Task } from '../contracts/agent.ts';
import { sum } from '../contracts/collections.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { PinnedModel } from '../contracts/model.ts';
import { estimateTokens } from '../contracts/tokens.ts';
import { isReasoningModel } from '../models/dialects.ts';

/** Assumed for each call of a model that thinks, until earlier runs tell. */
const THINKING_TOKENS = 1000;

/** Agents that do one kind of work, as a kind expects them. One with none still learns from earlier runs. */
export interface Stage {
  name: string;
  role: string;
  /** Which of the role's tasks in an earlier run are of this stage, if not all. */
  includes?(task: Task, run: Manifest): boolean;
  /** Each model of a panel does all of it. */
  isForPanel?: boolean;
  usual: Conversation;
  agents: ExpectedAgent[];
  /** The stage whose results decide how much of this one there is. */
  follows?: string;
  /** How many times fewer, and how many times more, agents there may well be. Absent where the plan tells. */
  doubt?: [fewer: number, more: number];
}

/** How an agent's conversation goes, on average. */
export interface Conversation {
  calls: number;
  /** What the outputs of tools add before each further call. */
  growthTokens: number;
  /** All its replies come to so many tokens, and this share of its first request. */
  outputTokens: number;
  outputShare?: number;
}

export interface ExpectedAgent {
  /** The size of its first request. */
  tokens: number;
  /** How many like it are expected: one by default, and a fraction for one that may not be needed. */
  count?: number;
  /** An earlier run has answered its first request. */
  isReused?: boolean;
}

export interface Consumption {
  calls: number;
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
}

/** Each call sends the whole conversation again, and finds the request before it in the cache. */
export function usualConsumption(usual: Conversation, tokens: number, model: PinnedModel | undefined): Consumption {
  const { calls, growthTokens, outputTokens, outputShare = 0 } = usual;
  const turns = Array.from({ length: Math.ceil(calls) }, (_, turn) => ({ turn, chance: Math.min(1, calls - turn) }));
  const sizeAt = (turn: number) => (turn < 0 ? 0 : tokens + turn * growthTokens);
  const thinking = model && isReasoningModel(model.name) ? calls * THINKING_TOKENS : 0;
  return {
    calls,
    inputTokens: sum(turns, ({ turn, chance }) => chance * sizeAt(turn)),
    cachedInputTokens: sum(turns, ({ turn, chance }) => chance * sizeAt(turn - 1)),
    outputTokens: outputTokens + outputShare * tokens + thinking,
  };
}

/** For tasks that the plan already holds: each first request is built as the run would build it. */
export async function plannedAgents(context: RunContext, tasks: readonly Task[]): Promise<ExpectedAgent[]> {
  const { manifest, store } = context;
  const agents: ExpectedAgent[] = [];
  for (const task of tasks) {
    const { bytes, hash } = await firstRequestOf(context, task, modelOf(context, task));
    const isReused = hash !== undefined && !manifest.request.fresh && Boolean(await findOffer(store, hash));
    agents.push({ tokens: estimateTokens(bytes), isReused });
  }
  return agents;
}

/** So many agents for each of another stage's, of the same size. What follows from reused work is reused too. */
export function following({ name, agents }: Stage, each: number): Pick<Stage, 'follows' | 'agents'> {
  return { follows: name, agents: agents.map(({ count = 1, ...agent }) => ({ ...agent, count: count * each })) };
}

/** The size of all their first requests. */
export function volumeOf(agents: readonly ExpectedAgent[]): number {
  return sum(agents, ({ tokens, count = 1 }) => tokens * count);
}
