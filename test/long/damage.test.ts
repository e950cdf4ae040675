import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { collectGarbage } from '../../src/client/maintenance/gc.ts';
import { reportOf } from '../../src/record/runs.ts';
import { listRuns } from '../../src/record/summary.ts';
import { readManifest } from '../../src/store/runs.ts';
import { auditOf, honestModel, sourceFiles } from '../support/audit.ts';
import { startGitHub } from '../support/github.ts';
import { clientOf } from '../support/history.ts';
import { call, hang, until, useMuster } from '../support/muster.ts';
import { tempFolder } from '../support/repository.ts';

const setUp = useMuster();

const HARMS = {
  truncate: (file, bytes, at) => writeFileSync(file, bytes.subarray(0, at % Math.max(1, bytes.length - 1))),
  empty: (file) => writeFileSync(file, ''),
  garble: (file, bytes, at) => writeFileSync(file, bytes.with(at % bytes.length, bytes[at % bytes.length] ^ 1)),
  delete: (file) => rmSync(file),
};

function harm(how, file, at = 40) {
  HARMS[how](file, readFileSync(file), at);
}

function filesIn(store, pattern = /./) {
  const names = readdirSync(store, { recursive: true }).sort();
  return names.filter((name) => pattern.test(name) && statSync(join(store, name)).isFile());
}

test('whichever file of a store is harmed, and however, other runs stay whole and no wrong report is given', async () => {
  const { env } = await setUp(honestModel);
  const { audit } = await clientOf(env);
  const other = await audit(tempFolder({ 'other.js': 'eval(other);\n' }));
  const before = new Set(filesIn(env.MUSTER_STORE));
  const { manifest, report } = await audit(tempFolder(sourceFiles(4)), { unitFiles: 2 });
  const files = filesIn(env.MUSTER_STORE).filter((name) => !before.has(name) || name.startsWith('identity'));
  const harmsOf = (file) => (statSync(join(env.MUSTER_STORE, file)).size > 0 ? Object.keys(HARMS) : ['delete']);
  const cases = files.flatMap((file) => harmsOf(file).map((how) => [file, how]));
  const offsets = fc.sample(fc.nat(), { seed: 13, numRuns: cases.length });
  expect(new Set(files.map((name) => name.split('/')[0]))).toContain('reuse');

  for (const [index, [file, how]] of cases.entries()) {
    const store = tempFolder();
    cpSync(env.MUSTER_STORE, store, { recursive: true });
    harm(how, join(store, file), offsets[index]);
    const { session } = await clientOf({ MUSTER_HOME: tempFolder(), MUSTER_STORE: store });
    const what = `${how} ${file}`;

    const runs = await listRuns(session);
    await collectGarbage(session, { keep: 10, olderThan: 30 });
    const read = await readManifest(session.store, manifest.run)
      .then((stored) => reportOf(session, stored))
      .catch((error) => error);

    expect(runs, what).toHaveLength(2);
    expect(await reportOf(session, other.manifest), what).toEqual(other.report);
    if (read instanceof Error) {
      expect(read.message, what).toMatch(/damaged|missing|no run/i);
      expect(runs.find(({ run }) => run === manifest.run).damage, what).toMatch(/damaged|missing/);
    } else expect({ ...read, notices: report.notices }, what).toEqual(report);
  }
});

test.each([...Object.keys(HARMS).map((how) => [how, 'verifier']), ['delete', 'lead']])(
  '%s a journal entry and the state while the %s works: that agent is redone, within the budget',
  async (how, held) => {
    const usage = { inputTokens: 1500, outputTokens: 100 };
    let isHeld = true;
    const { start, muster, model, env } = await setUp((request) =>
      isHeld && request.role === held ? hang(request) : { ...honestModel(request), usage },
    );
    const host = start(...auditOf(4), '--budget-tokens', '100k');
    await until(() => model.requests.some(({ role }) => role === held));
    await host.kill();
    isHeld = false;
    const store = env.MUSTER_STORE;
    const entry = filesIn(store, /journals\/auditor/).at(-1);
    harm(how, join(store, entry));

    const meanwhile = await muster('report', 'last', '--json');
    expect(meanwhile.json.coverage.files.filter(({ status }) => status === 'reviewed')).toHaveLength(3);
    if (how !== 'delete') expect(meanwhile.json.notices.join()).toContain(entry);

    for (const state of filesIn(store, /\/state-/)) harm(how, join(store, state));
    const listed = await muster('list', '--json');
    expect(listed.json[0].damage).toContain('muster resume');
    expect((await muster('approvals')).code).toBe(0);

    // A journal that has lost its end looks unfinished. After the round for gaps, one resume reports it and the next mends it.
    // A verifier starts before that round or after it.
    if (how === 'delete') expect(held === 'lead' ? [3] : [0, 3]).toContain((await muster('resume', 'last')).code);
    const { json } = await muster('resume', 'last', '--json');
    expect([json.status, json.findings.length]).toEqual(['complete', 2]);
    expect(model.requests.filter(({ role }) => role === 'auditor').length).toBeLessThanOrEqual(5);
    expect(json.charged.tokens).toBeGreaterThanOrEqual(model.requests.length * 1600);
    expect(json.charged.tokens).toBeLessThanOrEqual(100_000);
  },
);

test.each(Object.keys(HARMS))('%s all records of an effect that was cut off: it is not made twice', async (how) => {
  let isHeld = false;
  const github = await startGitHub(async ({ method }, carryOut) => {
    const answer = carryOut();
    if (method !== 'POST' || isHeld) return answer;
    isHeld = true;
    return new Promise(() => {});
  });
  const { start, muster, env } = await setUp(
    (request) =>
      request.role === 'lead' && request.turn === 0 ? call('create_issue', { title: 'Evals' }) : honestModel(request),
    github.env,
  );
  await muster(...auditOf(1), '--allow', 'create_issue');
  const host = start('approve', 'last', 'a1');
  await until(() => isHeld);
  await host.kill();
  const records = filesIn(env.MUSTER_STORE, /\/effects\/|\/state-/);
  for (const name of records) harm(how, join(env.MUSTER_STORE, name));

  const { json } = await muster('resume', 'last', '--json');

  expect(records.length).toBeGreaterThan(1);
  expect(json.actions).toMatchObject([{ status: 'done' }]);
  expect(github.issues).toHaveLength(1);
});
