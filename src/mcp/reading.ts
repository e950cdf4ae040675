import { isAbsolute } from 'node:path';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { z } from 'zod';
import { watch } from '../client/control/watch.ts';
import { pendingActions, viewAction } from '../client/inspect/actions.ts';
import { pick } from '../client/inspect/explain.ts';
import type { Viewer } from '../client/inspect/viewer.ts';
import { findingStates } from '../contracts/browsing.ts';
import { Severity } from '../contracts/findings.ts';
import { listRuns } from '../record/summary.ts';
import { browseFindings, outputOf, pageOf } from '../reports/browse.ts';
import { entryPointsOf } from '../reports/details.ts';
import { outcomeLists } from '../reports/outcomes.ts';
import { describeCoverage, describeScope, describeUsage, noticesOf } from '../reports/wording.ts';
import type { AllowedFolder } from './allowed-folder.ts';
import { answer, READS } from './answer.ts';

/** Clients give a call a minute by default. */
const MAX_WAIT_SECONDS = 50;

const run = z.string().describe("The run's id.");
const paging = { offset: z.int().min(0).default(0), limit: z.int().min(1).max(200).default(50) };
const filter = {
  severity: Severity.optional(),
  standing: z.enum(findingStates).optional().describe('Default: all but the dropped.'),
  check: z.string().optional(),
  owner: z.string().optional().describe('As CODEOWNERS has it.'),
  text: z.string().max(1000).optional().describe('Words that must all be in its title or paths.'),
};

export function addReadingTools(server: McpServer, folder: AllowedFolder): void {
  const { session } = folder;
  const ownRuns = async () => (await listRuns(session)).filter(({ path }) => folder.holds(path));

  server.registerTool(
    'list_runs',
    { description: 'The runs of this folder, newest first.', inputSchema: paging, annotations: READS },
    async (page) => answer(pageOf(await ownRuns(), page)),
  );

  server.registerTool(
    'get_status',
    {
      description: "A run's progress, or its outcome, gaps and cost. It can wait for the run to stop running.",
      inputSchema: { run, waitSeconds: z.number().min(0).max(MAX_WAIT_SECONDS).default(0) },
      annotations: READS,
    },
    async ({ run, waitSeconds }) => {
      const viewer = await folder.open(run);
      await watch(session, viewer.manifest, { signal: AbortSignal.timeout(Math.ceil(waitSeconds * 1000)) });
      return answer(await statusOf(viewer));
    },
  );

  server.registerTool(
    'list_findings',
    {
      description: "A run's findings, most severe first.",
      inputSchema: { run, ...filter, ...paging },
      annotations: READS,
    },
    async ({ run, ...wanted }) => {
      const viewer = await folder.open(run);
      const report = await viewer.report();
      return answer({
        status: report.status,
        outcome: viewer.kind.wording.outcome(report),
        ...browseFindings(report, wanted),
      });
    },
  );

  server.registerTool(
    'get_finding',
    {
      description: "One finding, with its explanation, its quoted code and the verifier's reasoning.",
      inputSchema: { run, id: z.string() },
      annotations: READS,
    },
    async ({ run, id }) => {
      const { findings, dropped } = await (await folder.open(run)).report();
      return answer(pick([...findings, ...dropped], id, 'finding', run));
    },
  );

  server.registerTool(
    'list_outcomes',
    {
      description: "What became of each of a run's fixes, alerts, earlier findings, repositories and pull requests.",
      inputSchema: { run, ...paging },
      annotations: READS,
    },
    async ({ run, ...page }) => {
      const lists = outcomeLists(await (await folder.open(run)).report());
      const outcomes = lists.flatMap(({ title: list, outcomes }) =>
        outcomes.map(({ word: outcome, subject, reason, quotes }) => ({ list, outcome, subject, reason, quotes })),
      );
      return answer({ tallies: lists.map(({ tally }) => tally), ...pageOf(outcomes, page) });
    },
  );

  server.registerTool(
    'get_survey',
    {
      description: "An audit's map of the program, and a page of its entry points, with those not reviewed first.",
      inputSchema: { run, ...paging },
      annotations: READS,
    },
    async ({ run, ...page }) => {
      const report = await (await folder.open(run)).report();
      return answer({ survey: report.survey ?? null, entryPoints: pageOf(entryPointsOf(report), page) });
    },
  );

  server.registerTool(
    'list_schedules',
    {
      description: 'The schedules of this folder, with their latest nights. Only a person can change one.',
      annotations: READS,
    },
    async () => {
      const { listSchedules } = await import('../client/schedules/list.ts');
      const { withOwnSession } = await import('../client/control/background.ts');
      return answer({
        schedules: (await withOwnSession(session, listSchedules)).filter(
          ({ target }) => isAbsolute(target) && folder.holds(target),
        ),
      });
    },
  );

  server.registerTool(
    'list_pending_actions',
    { description: 'What waits for a decision. Tell your user: only a person can decide.', annotations: READS },
    async () => {
      const waiting = (await ownRuns()).filter(({ status }) => status === 'waiting' || status === 'paused');
      const actions = await Promise.all(waiting.map(async ({ run }) => actionsOf(await folder.open(run))));
      return answer({ actions: actions.flat() });
    },
  );
}

async function statusOf(viewer: Viewer): Promise<object> {
  const summary = await viewer.summary();
  if (summary.status === 'running' || summary.damage) return summary;
  const report = await viewer.report();
  return {
    ...summary,
    outcome: viewer.kind.wording.outcome(report),
    scope: describeScope(report),
    commit: report.target.commit,
    summary: report.summary,
    output: outputOf(report),
    gaps: report.gaps,
    notices: noticesOf(report),
    coverage: describeCoverage(report),
    usage: describeUsage(report),
  };
}

async function actionsOf({ session, manifest }: Viewer): Promise<object[]> {
  const pending = await pendingActions(session, manifest);
  const views = await Promise.all(pending.map(({ id }) => viewAction(session, manifest, id)));
  return views.map(({ run, id, kind, title, requestedAt, warnings, facts }) => {
    return { run, id, kind, title, requestedAt, warnings, facts, review: `muster show ${run} ${id}` };
  });
}
