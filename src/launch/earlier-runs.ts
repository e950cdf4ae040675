// What the agents of a store's latest runs took. Only a sample is read, so the time hardly grows with the store.

import pLimit from 'p-limit';
import type { Assignment } from '../contracts/agent.ts';
import { sum, uniqueBy } from '../contracts/collections.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { callsIn } from '../models/bill.ts';
import { RecordReader } from '../record/record.ts';
import { Journal } from '../store/journal.ts';
import { latestManifests } from '../store/launches.ts';
import { readState } from '../store/runs.ts';
import { type Store, unlessDamaged } from '../store/store.ts';
import type { Consumption, Stage } from './stage.ts';

const MAX_RUNS_SEEN = 200;
const MAX_RUNS_TRIED = 40;
const MAX_RUNS_USED = 8;
const MAX_AGENTS_A_STAGE = 40;
const PARALLEL_READS = 32;

export interface EarlierRun {
  manifest: Manifest;
  isSameFolder: boolean;
  /** It went through all of its phases, so its stages have their true sizes. */
  isWhole: boolean;
  /** By the name of a stage. */
  agents: Map<string, EarlierAgent[]>;
}

interface EarlierAgent extends Consumption {
  model: string;
  /** The size of its first request, counted as a plan counts it. */
  tokens: number;
  /** How many of the run's agents it stands for. */
  count: number;
  isReused: boolean;
}

/** Those of the same kind that share a model with this one: first of its playbook, then of its folder, then the latest. */
export async function readEarlierRuns(store: Store, manifest: Manifest, stages: Stage[]): Promise<EarlierRun[]> {
  const models = modelNamesOf(manifest);
  if (models.length === 0) return [];
  const { path, playbook } = manifest.request;
  const likeness = ({ request }: Manifest) =>
    2 * Number(request.playbook.name === playbook.name) + Number(request.path === path);
  const candidates = (await latestManifests(store, MAX_RUNS_SEEN))
    .filter(({ request }) => request.playbook.kind === playbook.kind)
    .filter((other) => other.nonce !== manifest.nonce && modelNamesOf(other).some((name) => models.includes(name)))
    .sort((a, b) => likeness(b) - likeness(a));
  const runs: EarlierRun[] = [];
  for (const other of candidates.slice(0, MAX_RUNS_TRIED)) {
    const run = await unlessDamaged(readRun(store, other, stages));
    if (run) runs.push({ ...run, isSameFolder: other.request.path === path });
    if (runs.length === MAX_RUNS_USED) break;
  }
  return runs;
}

export function modelNamesOf({ models, panel = [] }: Manifest): string[] {
  return [...Object.values(models ?? {}).map(([first]) => first), ...panel].map(({ name }) => name);
}

/** Undefined for one that was stopped, whose quick agents alone have ended, and for one that paid for nothing. */
async function readRun(store: Store, manifest: Manifest, stages: Stage[]) {
  const state = await readState(store, manifest);
  if (!['complete', 'incomplete', 'waiting'].includes(state.status) || state.spent.tokens === 0) return undefined;
  const reader = new RecordReader(store, manifest);
  const damage: string[] = [];
  const batches = await Promise.all((await reader.batchesOf(state, damage)).map(({ tasks }) => reader.tasks(tasks)));
  const tasks = uniqueBy(batches.flat(), ({ agent }) => agent);
  const limit = pLimit(PARALLEL_READS);
  const agents = new Map<string, EarlierAgent[]>();
  for (const { name, role, includes = () => true } of stages) {
    const own = tasks.filter((task) => task.role === role && includes(task, manifest));
    // A name is a hash, so the first by name are a fair sample.
    const sample = own.sort((a, b) => a.agent.localeCompare(b.agent)).slice(0, MAX_AGENTS_A_STAGE);
    const read = await Promise.all(sample.map((task) => limit(readAgent, store, manifest, task, damage)));
    agents.set(
      name,
      read.flatMap((agent) => (agent ? { ...agent, count: own.length / sample.length } : [])),
    );
  }
  if (damage.length > 0 || [...agents.values()].flat().length === 0) return undefined;
  // One that waits before its lead has spoken waits for a review of its plan or its pilot.
  const isWhole =
    state.status === 'complete' || (state.status === 'waiting' && tasks.some(({ role }) => role === 'lead'));
  return { manifest, isWhole, agents };
}

/** Undefined for one that asked no model. */
async function readAgent(store: Store, { run }: Manifest, { agent }: Assignment, damage: string[]) {
  const { steps } = await Journal.open(store, run, agent);
  damage.push(...steps.flatMap((step) => (step.type === 'damage' ? step.key : [])));
  const calls = callsIn(steps).flatMap(({ answer, ...call }) => (answer?.type === 'reply' ? { ...call, answer } : []));
  if (!calls[0]) return undefined;
  const total = (field: Exclude<keyof Consumption, 'calls'>) => sum(calls, ({ answer }) => answer.usage[field]);
  return {
    model: calls[0].model.name,
    tokens: calls[0].claim.inputTokens,
    isReused: calls.some(({ answer }) => answer.reusedFrom),
    calls: calls.length,
    inputTokens: total('inputTokens'),
    cachedInputTokens: total('cachedInputTokens'),
    outputTokens: total('outputTokens'),
  };
}
