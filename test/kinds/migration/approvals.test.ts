import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { embeddedStatus } from '../../../src/runtime/temporal/embedded.ts';
import { branchesOf, migrationFile, onBranch, renewingModel } from '../../support/migration.ts';
import { useMuster } from '../../support/muster.ts';
import { tempRepository } from '../../support/repository.ts';

const setUp = useMuster();

async function temporalCli(env, ...args) {
  const { address } = await embeddedStatus(env.MUSTER_HOME);
  return (await promisify(execFile)(env.MUSTER_TEMPORAL_BIN, ['workflow', ...args, '--address', address], { env }))
    .stdout;
}

test("bad and late signals change nothing, and one from Temporal's own CLI is applied on resume, across continue-as-new", async () => {
  const repository = tempRepository({ 'a.txt': 'old\n' });
  const { muster, env } = await setUp(renewingModel);
  const { json } = await muster(
    'migrate',
    repository,
    '--playbook',
    migrationFile(),
    '--history-events',
    '50',
    '--json',
  );
  const [{ id, digest }] = json.actions;
  const signal = (input) =>
    temporalCli(env, 'signal', '--workflow-id', json.run, '--name', 'decide', '--input', JSON.stringify(input));
  const executionId = async () =>
    JSON.parse(await temporalCli(env, 'describe', '--workflow-id', json.run, '--output', 'json')).workflowExecutionInfo
      .execution.runId;
  const requestedIn = await executionId();

  const malformed = [
    'approve',
    null,
    { action: id, digest, decision: 'yes' },
    { action: 'a9', digest, decision: 'approve' },
    { action: id, decision: 'approve' },
  ];
  // Enough to fill any history of 50 events.
  for (let round = 0; round < 9; round++) await Promise.all(malformed.map(signal));
  const wrong = await muster('approve', 'last', id, '--digest', 'f'.repeat(64));
  await muster('resume', 'last');

  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining('not the digest') });
  expect(branchesOf(repository)).toEqual(['main']);
  expect(await executionId()).not.toBe(requestedIn);

  await signal({ action: id, digest, decision: 'approve', by: 'first' });
  await signal({ action: id, digest, decision: 'reject', by: 'second' });
  const resumed = await muster('resume', 'last', '--json');

  expect(resumed.code).toBe(0);
  expect(resumed.json.actions).toMatchObject([{ status: 'done', decision: { by: 'first' } }]);
  expect(resumed.json.refusedDecisions).toHaveLength(47);
  expect((await muster('replay', 'last')).stdout).toContain('refused: reject a1, by second');
  expect(resumed.json.refusedDecisions.at(-1)).toMatchObject({
    by: 'second',
    reason: expect.stringContaining('already decided'),
  });
  expect(onBranch(repository, 'a.txt')).toBe('new');
  expect(
    (await Promise.all([muster('approve', 'last', id), muster('reject', 'last', id)])).map(({ code }) => code),
  ).toEqual([0, 2]);
});
