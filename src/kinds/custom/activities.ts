import { type ActivityContext, planner, storeBatch, withRecord } from '../../activities/define.ts';
import { agentName } from '../../agents/planning/assign.ts';
import type { RunContext } from '../../agents/run-context.ts';
import type { Assignment, ReportingWork, Result, Task } from '../../contracts/agent.ts';
import { uniqueBy } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import { allowedActions } from '../../contracts/manifest.ts';
import type { Batch } from '../../contracts/protocol/fan-out.ts';
import type { Position, RunRef } from '../../contracts/protocol/run-state.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import { hasBeenAsked } from '../../record/actions.ts';
import { isReporting, lastDecision } from '../../record/ledger.ts';
import { getJsonArtifact, putJsonArtifact, shortHash } from '../../store/artifacts.ts';
import { lastStep } from '../../store/journal.ts';
import { globMatcher } from '../../workspace/globs.ts';
import { latestSubagents } from './assess.ts';
import type { LeadDecision, Page, SubagentRequest, SubagentResult, SubagentTask, WorkflowPlaybook } from './types.ts';

/** Well under Temporal's 2 MiB for one payload. */
const PAGE_BYTES = 500_000;

/** What the primitives of a user's workflow call. Lists cross into and out of the workflow in pages. */
export const customActivities = {
  readInput: async ({ manifest }: ActivityContext, _: RunRef) => (manifest.request.playbook as WorkflowPlaybook).input,
  async listFiles({ reader }: ActivityContext, _: RunRef, globs: string[] | null, start: number) {
    const paths = (await reader.scope()).files.map(({ path }) => path);
    return pageOf(globs ? paths.filter(globMatcher(globs)) : paths, start, (path) => path);
  },
  keep: ({ store }: ActivityContext, _: RunRef, value: unknown) => putJsonArtifact(store, value),

  /** It reads only its own tasks' journals, so a run's 2,000th call costs what its first did. */
  async planCall(context: ActivityContext, { limits }: Position, kept: Ref[]): Promise<Batch> {
    requireModel(context);
    const tasks: Assignment[] = [];
    for (const task of uniqueBy(await tasksIn(context, kept), (each) => agentName(each))) {
      const { result, next } = await lastTry(context, task);
      if (result?.status !== 'done') tasks.push({ ...task, agent: next });
    }
    return storeBatch(context, tasks, limits.budget);
  },
  /** Stores a call's results as they are now, so that they read the same whenever the workflow runs from its top. */
  async keepResults(context: ActivityContext, _: RunRef, kept: Ref[]): Promise<Ref> {
    const results: SubagentResult<unknown>[] = [];
    for (const task of await tasksIn(context, kept)) results.push(resultOf((await lastTry(context, task)).result));
    return putJsonArtifact(context.store, results);
  },
  async readKept({ store }: ActivityContext, _: RunRef, refs: Ref[], start: number) {
    const lists = await Promise.all(refs.map((ref) => getJsonArtifact<SubagentResult<unknown>[]>(store, ref)));
    return pageOf(
      lists.flatMap((results, call) => results.map((result) => ({ call, result }))),
      start,
      (item) => item,
    );
  },
  async readFoldedSteps({ reader }: ActivityContext, { folded, epoch }: Position, start: number) {
    const folds = (await reader.folds(folded)).filter((fold) => fold.epoch === epoch);
    return pageOf(
      folds.flatMap(({ steps }) => Object.entries(steps)),
      start,
      (step) => step,
    );
  },

  readDecision: withRecord(({ ledger }): LeadDecision => {
    const { summary = '', followUps = [], priorities = [], status = 'failed' } = lastDecision(ledger) ?? {};
    return { status, summary, priorities, followUps: followUps.map(({ question, paths }) => ({ question, paths })) };
  }),

  /** `nth` tells apart requests that are the same. A resumed workflow that makes one again is not asked again. */
  proposeAction: withRecord(async ({ manifest, store, actions, epoch }, kind: string, args: unknown, nth: number) => {
    const allowed = allowedActions(manifest);
    if (!allowed.includes(kind)) {
      throw new UsageError(
        `The workflow asks for the action "${kind}", but the run has ${allowed.join(', ') || 'none'}. Add it with --tools or --allow.`,
      );
    }
    const proposal = { kind, args, subject: `${shortHash(args)}-${nth}` };
    const refs = hasBeenAsked(actions, proposal, epoch) ? [] : [await putJsonArtifact(store, proposal)];
    return { subject: proposal.subject, refs };
  }),

  /** This and `readResults` serve workflows that were compiled by Muster 0.1. */
  planSubagents: planner(async (planning, kept: Ref[]) => {
    requireModel(planning);
    const latest = latestSubagents(planning.ledger);
    const tasks = uniqueBy(await tasksIn(planning, kept), (task) => agentName(task));
    return tasks.filter((task) => latest.get(agentName(task))?.result?.status !== 'done');
  }),
  readResults: withRecord(async (planning, kept: Ref[], start: number) => {
    const latest = latestSubagents(planning.ledger);
    return pageOf(await tasksIn(planning, kept), start, (task) => resultOf(latest.get(agentName(task))?.result));
  }),
};

function requireModel({ manifest }: RunContext): void {
  if (manifest.models) return;
  throw new UsageError(
    'This workflow runs subagents, so it needs a model. Set OPENAI_API_KEY, ANTHROPIC_API_KEY or OPENAI_BASE_URL, and launch again.',
  );
}

/** The result of the latest agent that ended on this task, and the name of the one after it. */
async function lastTry({ store, manifest }: RunContext, task: Task) {
  let result: Result<ReportingWork> | undefined;
  for (let nth = 1; ; nth++) {
    const next = agentName(task, nth);
    const last = await lastStep(store, manifest.run, next);
    if (last?.type !== 'result' || !isReporting(last.result)) return { result, next };
    result = last.result;
  }
}

async function tasksIn({ store }: RunContext, kept: Ref[]): Promise<SubagentTask[]> {
  const pages = await Promise.all(kept.map((ref) => getJsonArtifact<SubagentRequest[]>(store, ref)));
  return pages.flat().map((request) => ({ role: 'subagent', ...request }));
}

function resultOf(result: Result<ReportingWork> | undefined): SubagentResult<unknown> {
  const {
    summary = '',
    findings = [],
    evidence = [],
    scopeCovered = [],
    openQuestions = [],
    artifacts = [],
    stop,
  } = result ?? {};
  return {
    ...(result?.status === 'done'
      ? { status: 'done' }
      : { status: 'failed', error: stop?.message ?? 'it could not be run' }),
    summary,
    findings: findings.map(({ id, title, explanation, severity, evidence: cited, data }) => ({
      id,
      title,
      explanation,
      severity,
      evidence: cited,
      data,
    })),
    evidence,
    scopeCovered,
    openQuestions: openQuestions.map(({ question }) => question),
    artifacts,
  };
}

function pageOf<T, Item>(all: T[], start: number, itemOf: (value: T) => Item): Page<Item> {
  const items: Item[] = [];
  let bytes = 0;
  for (const value of all.slice(start)) {
    const item = itemOf(value);
    bytes += Buffer.byteLength(JSON.stringify(item));
    if (bytes > PAGE_BYTES && items.length > 0) break;
    if (bytes > 3 * PAGE_BYTES)
      throw new UsageError("One subagent's result is over 1.5 MB. Give each subagent less to do.");
    items.push(item);
  }
  return { items, next: start + items.length < all.length ? start + items.length : null };
}
