import { execFileSync, spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { actionActivities } from '../../src/activities/actions.ts';
import { Session } from '../../src/client/session.ts';
import { idempotencyKey } from '../../src/contracts/protocol/actions.ts';
import { hostQueue } from '../../src/contracts/protocol/run-state.ts';
import { inflate, packBundle, unpackBundle } from '../../src/store/bundle.ts';
import { readManifest, readState } from '../../src/store/runs.ts';
import { configureApprovers, newKey, statement } from '../support/approvers.ts';
import { branchesOf, migrationFile } from '../support/migration.ts';
import { until, useMuster } from '../support/muster.ts';
import { tempFolder, tempRepository } from '../support/repository.ts';

const setUp = useMuster();

/** A migration that waits for two of Ann, Bo and Cy. Ann has two keys, and Bo two names. */
async function waitingRun(extraEnv = {}) {
  const keys = { ann: newKey(), laptop: newKey('ecdsa'), bo: newKey(), cy: newKey() };
  const { muster, env } = await setUp(undefined, extraEnv);
  const owners = { ann: 'ann', laptop: 'ann', bo: 'bo', cy: 'cy' };
  const lines = Object.entries(keys).map(([name, key]) => `${owners[name]} ${key.line}`);
  configureApprovers(env.MUSTER_HOME, 2, [...lines, `robert ${keys.bo.line}`]);
  const repository = tempRepository({ 'a.txt': 'old\n', 'b.txt': 'old\n' });
  const playbook = migrationFile({ rewrites: [{ regex: 'old', fix: 'new' }] });
  const { run } = (await muster('migrate', repository, '--playbook', playbook, '--json')).json;
  const session = await Session.open({ env });
  onTestFinished(() => session.close());
  const { client } = await session.temporal();
  const action = (await muster('show', run, 'a1', '--json')).json;
  const send = (fields) =>
    client.workflow.getHandle(run).signal('decide', { action: 'a1', digest: action.digest, ...fields });
  return { ...keys, muster, env, repository, run, action, session, client, send };
}

test('an approval takes two people, whoever is listed later, and a bundle proves it offline', async () => {
  const socket = join(tempFolder(), 'agent');
  const agent = spawn('ssh-agent', ['-D', '-a', socket], { stdio: 'ignore' });
  onTestFinished(() => void agent.kill());
  const { muster, env, repository, run, ann, laptop, bo } = await waitingRun({ SSH_AUTH_SOCK: socket });
  const late = newKey();
  configureApprovers(env.MUSTER_HOME, 1, [`late ${late.line}`]);
  const approve = (...flags) => muster('approve', run, 'a1', '--json', ...flags);
  const refusal = (cause) => ({ code: 2, stderr: expect.stringContaining(cause) });

  expect(await approve()).toMatchObject(refusal('--sign KEYFILE'));
  expect(await approve('--sign', late.file)).toMatchObject(refusal('not among the approvers'));
  const first = await approve('--sign', ann.file, '--by', 'bo');
  expect(first.code).toBe(4);
  expect(first.json.actions[0].signatures).toMatchObject({ needed: 1, given: [{ by: 'ann', key: ann.fingerprint }] });
  expect(await approve('--sign', laptop.file)).toMatchObject(refusal('ann has already approved'));
  expect(branchesOf(repository)).toEqual(['main']);

  await until(() => existsSync(socket));
  execFileSync('ssh-add', ['-q', bo.file], { env });
  rmSync(bo.file);
  const second = await approve('--sign', `${bo.file}.pub`);
  expect(second.json.actions[0]).toMatchObject({ status: 'done', decision: { by: 'ann, bo' } });
  expect(branchesOf(repository)).toEqual(['main', 'muster/renew']);

  const file = join(tempFolder(), 'run.bundle');
  await muster('export', run, '--out', file);
  const elsewhere = await setUp(undefined, { MUSTER_HOME: tempFolder() });
  const replayed = await elsewhere.muster('replay', file, '--agents', '--json');
  expect(replayed.code).toBe(0);
  expect(replayed.json.signatures.map(({ by, key }) => [by, key])).toEqual([
    ['ann', ann.fingerprint],
    ['bo', bo.fingerprint],
  ]);

  const bundle = unpackBundle(await inflate(readFileSync(file), file), file);
  const [[key, one], [, other]] = [...bundle.values].filter(([name]) => name.includes('/signatures/'));
  const { checksum: _, ...record } = JSON.parse(one);
  bundle.values.set(key, Buffer.from(JSON.stringify({ ...record, signature: JSON.parse(other).signature })));
  writeFileSync(file, await packBundle(bundle));
  const doctored = await elsewhere.muster('replay', file, '--json');
  expect([doctored.code, doctored.json.mismatch.where]).toEqual([1, 'the signatures of a1']);

  expect((await muster('undo', run, '--json')).json.actions[0].status).toBe('undone');
});

test('a raw signal counts only with a signature of its own; one person can revise or reject; a fork has approvers too', async () => {
  const { muster, env, repository, run, action, send, ann, laptop, bo, cy } = await waitingRun();
  const approval = statement(action, 'approve');
  const narrowing = cy.sign(statement(action, 'revise', 'only a.txt'));
  const refusable = [
    [undefined, 'needs a signature'],
    [newKey().sign(approval), 'not among the approvers'],
    [laptop.sign(approval), 'ann has already approved'],
    [bo.sign(statement({ ...action, id: 'a2' }, 'approve')), 'not one of this decision'],
    [bo.sign(statement({ ...action, nonce: '0'.repeat(16) }, 'approve')), 'not one of this decision'],
    [narrowing, 'not one of this decision'],
  ];
  await send({ decision: 'approve', signature: ann.sign(approval) });
  for (const [signature] of refusable) await send({ decision: 'approve', by: 'bo', signature });
  await send({ decision: 'revise', only: ['b.txt'], signature: narrowing });

  const { json } = await muster('resume', run, '--json');
  expect(json.actions).toMatchObject([{ status: 'requested', signatures: { needed: 1, given: [{ by: 'ann' }] } }]);
  expect(json.refusedDecisions.map(({ reason }) => reason)).toEqual(
    [...refusable.map(([, cause]) => cause), 'not one of this decision'].map((cause) => expect.stringContaining(cause)),
  );

  await send({ decision: 'revise', only: ['a.txt'], signature: narrowing });
  expect((await muster('resume', run, '--json')).json.actions).toMatchObject([
    { status: 'revised', decision: { by: 'cy', only: ['a.txt'] } },
    { status: 'requested', signatures: { needed: 2, given: [] } },
  ]);
  const rejected = await muster('reject', run, 'a2', '--note', 'Not now.', '--sign', bo.file, '--json');
  expect(rejected.json.actions[1]).toMatchObject({ status: 'rejected', decision: { by: 'bo', note: 'Not now.' } });
  expect(branchesOf(repository)).toEqual(['main']);
  expect((await muster('replay', run, '--json')).json.signatures).toHaveLength(3);

  rmSync(join(env.MUSTER_HOME, 'config.yaml'));
  expect((await muster('fork', run, '--json')).json.actions[0].signatures.needed).toBe(2);
});

test('a workflow that is started anew, with a state that says "approved", carries nothing out', async () => {
  const { muster, repository, run, action, session, client, send, ann } = await waitingRun();
  await send({ decision: 'approve', signature: ann.sign(statement(action, 'approve')) });
  await muster('resume', run);
  const state = await readState(session.store, await readManifest(session.store, run));
  const decision = { decision: 'approve', by: 'ann, bo', note: '', at: new Date().toISOString() };
  const [real] = state.actions[0].signatures;
  Object.assign(state.actions[0], { status: 'approved', decision, signatures: [real, { ...real, by: 'bo' }] });

  await client.workflow.getHandle(run).terminate();
  await client.workflow.start('migration', {
    workflowId: run,
    taskQueue: hostQueue(state),
    args: [{ ...state, requiredApprovals: undefined }],
    memo: { nonce: state.nonce, epoch: 1 },
  });
  const { json } = await muster('resume', run, '--json');

  expect(json.actions[0]).toMatchObject({ status: 'failed', outcome: expect.stringContaining('and 1 signed') });
  expect(branchesOf(repository)).toEqual(['main']);
  expect((await muster('replay', run, '--json')).json.mismatch.problem).toContain('no valid signature of bo');
});

test('signatures allow one effect, of the kind that was shown, and no undo of anything else', async () => {
  const { muster, env, run, action, session, send, ann, bo, cy } = await waitingRun();
  for (const key of [ann, bo]) await send({ decision: 'approve', signature: key.sign(statement(action, 'approve')) });
  await muster('resume', run);
  const context = { store: session.store, manifest: await readManifest(session.store, run) };
  const state = await readState(context.store, context.manifest);
  const [done] = state.actions;
  const key = idempotencyKey(state, done);
  const { performAction, undoAction, checkSignature } = actionActivities({ env });
  const refusal = (cause) => ({ status: 'failed', reason: expect.stringContaining(cause) });

  expect(await performAction(context, state, done, key)).toMatchObject({ status: 'done' });
  expect(await performAction(context, state, done, `${key}0`)).toEqual(refusal('not the action that was signed'));
  expect(await performAction(context, state, { ...done, kind: 'push_branch' }, key)).toEqual(refusal('not the action'));
  const receipt = { ...done.receipt, data: { ...done.receipt.data, branch: 'main' } };
  expect((await undoAction(context, state, { ...done, receipt }, key)).refused).toContain('no such outcome');

  const signature = cy.sign(statement(action, 'reject'));
  await checkSignature(context, state, { action: 'a1', digest: done.digest, decision: 'reject', note: '', signature });
  expect(await performAction(context, state, done, key)).toEqual(refusal('cy has signed a decision to reject'));
});

test('doctor and a launch both name the line that is wrong', async () => {
  const { muster, env } = await setUp();
  configureApprovers(env.MUSTER_HOME, 1, ['# Team', newKey().line]);
  const cause = expect.stringContaining('allowed_signers:2: it names no one');

  expect((await muster('doctor', '--json')).json.checks).toContainEqual({
    name: 'approvers',
    status: 'failed',
    detail: cause,
  });
  expect(await muster('audit', tempRepository({ 'a.js': '1' }))).toMatchObject({ code: 2, stderr: cause });
});
