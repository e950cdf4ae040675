import { type ActivityContext, planner, reading } from '../../activities/define.ts';
import { agentName, type Planning } from '../../agents/planning/assign.ts';
import type { ReportingWork } from '../../contracts/agent.ts';
import { uniqueBy } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import { allowedActions } from '../../contracts/manifest.ts';
import type { RunRef } from '../../contracts/protocol.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import { hasBeenAsked } from '../../record/actions.ts';
import { type Entry, isDone, lastDecision } from '../../record/ledger.ts';
import { getJsonArtifact, putJsonArtifact, shortHash } from '../../store/artifacts.ts';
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
  planSubagents: planner(async (planning, kept: Ref[]) => {
    if (!planning.manifest.models)
      throw new UsageError(
        'This workflow runs subagents, so it needs a model. Set OPENAI_API_KEY or OPENAI_BASE_URL, and launch again.',
      );
    const latest = latestSubagents(planning.ledger);
    const tasks = uniqueBy(await tasksIn(planning, kept), agentName);
    return tasks.filter((task) => !isSettled(latest.get(agentName(task))));
  }),

  readResults: reading(async (planning, kept: Ref[], start: number) => {
    const latest = latestSubagents(planning.ledger);
    return pageOf(await tasksIn(planning, kept), start, (task) => resultOf(latest.get(agentName(task))));
  }),

  readDecision: reading(({ ledger }): LeadDecision => {
    const { summary = '', followUps = [], priorities = [], status = 'failed' } = lastDecision(ledger) ?? {};
    return { status, summary, priorities, followUps: followUps.map(({ question, paths }) => ({ question, paths })) };
  }),

  /** `nth` tells apart requests that are the same. A resumed workflow that makes one again is not asked again. */
  proposeAction: reading(async ({ manifest, store, actions, epoch }, kind: string, args: unknown, nth: number) => {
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
};

function isSettled(entry: Entry | undefined): boolean {
  return entry !== undefined && isDone(entry);
}

async function tasksIn({ store }: Planning, kept: Ref[]): Promise<SubagentTask[]> {
  const pages = await Promise.all(kept.map((ref) => getJsonArtifact<SubagentRequest[]>(store, ref)));
  return pages.flat().map((request) => ({ role: 'subagent', ...request }));
}

function resultOf(entry: Entry<SubagentTask, ReportingWork> | undefined): SubagentResult<unknown> {
  const {
    summary = '',
    findings = [],
    evidence = [],
    scopeCovered = [],
    openQuestions = [],
    artifacts = [],
    stop,
  } = entry?.result ?? {};
  return {
    ...(isSettled(entry) ? { status: 'done' } : { status: 'failed', error: stop?.message ?? 'it could not be run' }),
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
