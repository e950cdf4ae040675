// What users of a release have stored opens and replays. test/long/released.test.ts checks it whole, and goes on with it.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyFromJSON } from '@temporalio/common/proto-utils';
import { expect, test } from 'vitest';
import { readHistories } from '../../src/client/inspect/histories.ts';
import { findListing } from '../../src/client/inspect/listing.ts';
import { openRun } from '../../src/client/inspect/open.ts';
import { verifySignatures } from '../../src/client/inspect/signatures.ts';
import { findSchedule, readLog } from '../../src/client/schedules/files.ts';
import { workflowBundleOf } from '../../src/contracts/manifest.ts';
import { Report } from '../../src/contracts/report.ts';
import { readCampaignFile } from '../../src/kinds/campaign/file.ts';
import { compileWorkflow } from '../../src/kinds/custom/compile.ts';
import { loadPlaybook } from '../../src/launch/playbooks.ts';
import { readMemoryFile } from '../../src/record/dismissed.ts';
import { openReport, readBundle } from '../../src/record/open.ts';
import { replayExecutions } from '../../src/runtime/replay.ts';
import { logTo } from '../../src/runtime/worker.ts';
import { ReadOnlyStore } from '../../src/store/readonly.ts';
import { listManifests } from '../../src/store/runs.ts';
import { allSets, setsNamed } from '../support/fixtures.ts';
import { clientOf } from '../support/history.ts';
import { tempFolder } from '../support/repository.ts';

logTo('ERROR', () => {});

const homeOf = (set) => join(tempFolder(set.stageFiles()), 'home');

function storeOf(set) {
  const stored = Object.entries(set.stageFiles()).filter(([path]) => path.startsWith('home/store/'));
  return new ReadOnlyStore(set.label, new Map(stored.map(([path, bytes]) => [path.replace('home/store/', ''), bytes])));
}

/** Those of the store's runs whose workflow is Muster's, or else those whose workflow is a user's. */
async function executionsIn(store, { areUsers = false } = {}) {
  const executions = [];
  for (const manifest of await listManifests(store)) {
    const { run } = manifest;
    if (Boolean(workflowBundleOf(manifest)) !== areUsers) continue;
    for (const history of await readHistories(store, run))
      executions.push({ run, history, where: `${store.location}: ${run}` });
  }
  return executions;
}

function executionAt(path) {
  return { run: 'fixture', history: historyFromJSON(JSON.parse(readFileSync(path, 'utf8'))), where: path };
}

// In one test, since starting a worker takes longer than most replays.
test('every history replays: of the bundles, of the stores, and of a night', async () => {
  const executions = [];
  for (const set of allSets) {
    for (const path of set.ending('.muster'))
      executions.push(...(await executionsIn((await readBundle(readFileSync(path), path)).store)));
    executions.push(...(await executionsIn(storeOf(set))));
    executions.push(...[...set.ending('.history.json'), ...set.ending('night.json')].map(executionAt));
  }
  // A run's history is in its store and in its bundle alike.
  const keyOf = ({ history: { events } }) =>
    `${events[0].workflowExecutionStartedEventAttributes.originalExecutionRunId} ${events.length}`;
  const distinct = [...new Map(executions.map((execution) => [keyOf(execution), execution])).values()];

  expect(distinct.length).toBeGreaterThan(50);
  expect(await replayExecutions(distinct)).toBeUndefined();
});

test.for(setsNamed('basics'))(
  "$label: a user's workflow replays when it is built with today's library",
  async (set) => {
    const executions = [
      ...set.ending('workflow.json').map(executionAt),
      ...(await executionsIn(storeOf(set), { areUsers: true })),
    ];

    expect(executions).not.toEqual([]);
    expect(
      await replayExecutions(executions, { code: await compileWorkflow(set.path('workflow.ts')) }),
    ).toBeUndefined();
  },
);

test.for(allSets)('$label: the report of every run and bundle opens', async (set) => {
  const { session } = await clientOf({ MUSTER_HOME: homeOf(set) });
  const statuses = {};

  for (const { run } of await listManifests(session.store))
    statuses[run] = Report.parse(await openReport(session, run)).status;
  for (const path of [...set.ending('.muster'), ...set.ending('report.json')])
    Report.parse(await openReport(session, path));

  expect(statuses).toEqual(set.facts.runs);
});

test.for(setsNamed('audits'))('$label: the dismissals file is read', async (set) => {
  expect(await readMemoryFile(set.path('dismissals.yaml'))).toMatchObject({
    dismissals: [{ acceptedRisk: true, until: '2999-01-01', cwe: 95, severity: 'high' }, { until: '2020-01-01' }],
    lessons: [{ lesson: 'Logins are checked in one place.', cited: [{ path: 'server.js' }] }],
  });
});

test.for(setsNamed('fixes'))('$label: the signatures verify', async (set) => {
  const { signatures, unproven } = await verifySignatures(
    await openRun((await clientOf()).session, set.path('mend.muster')),
  );

  expect(unproven).toBeUndefined();
  expect(signatures.map(({ action, decision, by }) => `${action} ${decision} ${by}`).sort()).toEqual([
    'a1 revise ann@example.com',
    'a2 approve ann@example.com',
    'a2 approve bo@example.com',
  ]);
});

test.for(setsNamed('plans'))('$label: the saved plan and the token are read', async (set) => {
  const { session } = await clientOf();

  expect(await loadPlaybook(session, set.path('plan.yaml'))).toMatchObject({ done: { absent: ['oldLog'] } });
  expect(await findListing(storeOf(set), set.facts.token)).toMatchObject([{ id: 'a4' }, { id: 'a5' }]);
});

test.for(setsNamed('campaigns'))("$label: the campaign's file is read", async (set) => {
  const { repositories } = await readCampaignFile(set.path('campaign.yaml'), async () => []);

  expect(repositories).toMatchObject([{ name: 'billing' }, { name: 'web', ref: 'main' }, { after: ['web'] }]);
});

test.for(setsNamed('schedules'))("$label: the schedule's files are read", async (set) => {
  const home = homeOf(set);
  const runs = Object.keys(set.facts.runs);

  expect(await findSchedule(home, 'shop')).toMatchObject({
    kind: 'audit',
    options: { budgetTokens: 1e6 },
    remote: { ref: 'main' },
  });
  expect(await readLog(home, 'shop')).toMatchObject({ fired: runs.map((run) => ({ run })), baseline: runs[0] });
});
