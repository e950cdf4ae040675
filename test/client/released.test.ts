// What users of a release have stored. Never record it again to make a test pass: guard a change to a workflow with
// `patched()`, and give a change to a format its migration.

import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { STAGE, script } from '../../scripts/lib/fixture-runs.mjs';
import { parseHistory } from '../../src/client/inspect/histories.ts';
import { packageRoot } from '../../src/contracts/package.ts';
import { compileWorkflow } from '../../src/kinds/custom/compile.ts';
import { Muster } from '../../src/library/index.ts';
import { replayHistories } from '../../src/runtime/replay.ts';
import { tryLock } from '../../src/store/lock.ts';
import { until, useMuster } from '../support/muster.ts';
import { runGit, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const fixtures = join(packageRoot, 'test/fixtures');
const project = join(STAGE, 'project');

// The stored approvals name their repository by its path, so two checkouts take turns at it.
let lock = { release() {} };
beforeAll(() => until(async () => (lock = await tryLock(`${STAGE}.lock`))));
afterAll(async () => {
  rmSync(STAGE, { recursive: true, force: true });
  await lock.release();
});

describe.each(readdirSync(fixtures))('%s', (label) => {
  const folder = join(fixtures, label);
  const named = (ending) => readdirSync(folder).filter((name) => name.endsWith(ending));

  async function open() {
    const { env, model } = await setUp(script);
    const stored = JSON.parse(gunzipSync(readFileSync(join(folder, 'store.json.gz'))).toString());
    const decoded = Object.entries(stored).map(([key, text]) => [key, Buffer.from(text, 'base64')]);
    writeFiles(env.MUSTER_STORE, Object.fromEntries(decoded));
    rmSync(STAGE, { recursive: true, force: true });
    mkdirSync(STAGE);
    runGit(STAGE, 'clone', '--quiet', '--branch', 'main', join(folder, 'project.bundle'), project);
    const muster = await Muster.open({ env });
    onTestFinished(() => muster.close());
    return { muster, model };
  }

  test('every bundle replays, agents and report included, and so does every history', async () => {
    const { muster } = await open();
    for (const name of named('.muster')) {
      const { mismatch, checked } = await muster.replay(join(folder, name), { agents: true });
      expect({ name, mismatch, report: checked.report }).toEqual({ name, report: true });
    }
    for (const name of named('.history.json')) {
      expect({ name, mismatch: (await muster.replay(join(folder, name))).mismatch }).toEqual({ name });
    }
  });

  test("a user's workflow replays when it is built with today's library", async () => {
    const { run, history } = parseHistory(JSON.parse(readFileSync(join(folder, 'workflow.json'), 'utf8')), label);
    const code = await compileWorkflow(join(folder, 'workflow.ts'));
    expect(await replayHistories(run, [history], { code })).toBeUndefined();
  });

  test('every run of the store opens, and the unfinished ones go on, on a server that never knew them', async () => {
    const { muster, model } = await open();
    const runs = await muster.list();
    const reports = await Promise.all(runs.map(({ run }) => muster.report(run)));
    expect(Object.fromEntries(reports.map(({ run, status }) => [run, status]))).toEqual({
      audit: 'complete',
      rules: 'complete',
      question: 'complete',
      migration: 'complete',
      cancelled: 'cancelled',
      paused: 'paused',
      mend: 'waiting',
      noted: 'waiting',
    });

    for (const { run, id, digest } of await muster.approvals()) {
      const report = await muster.decide(run, { action: id, digest, decision: 'approve' });
      expect(report).toMatchObject({ status: 'complete', actions: [{ status: 'done' }] });
    }
    expect(model.requests.map(({ role }) => role)).toEqual(['lead']);
    expect(readFileSync(join(project, 'notes.txt'), 'utf8')).toBe('Mend the eval.');
    const branch = runGit(project, 'branch', '--list', 'muster/*').trim();
    expect(runGit(project, 'show', `${branch}:src/calculate.js`)).toContain('Number(input)');

    const idsOf = ({ findings }) => findings.map(({ id }) => id);
    for (const run of ['cancelled', 'paused']) {
      const report = await muster.resume(run, { budgetTokens: 1e6 });
      expect([report.status, idsOf(report)]).toEqual(['complete', idsOf(await muster.report('audit'))]);
    }
  });
});
