import { expect, test } from 'vitest';
import { currentState } from '../../src/record/runs.ts';
import { lockForHosting, markStarting } from '../../src/store/host-lock.ts';
import { planAudit } from '../support/agents.ts';
import { honestModel, sourceFiles } from '../support/audit.ts';

test('a run whose first host is on its way is not interrupted, until that host has come and gone', async () => {
  const config = (baseUrl) => ({ providers: { local: { baseUrl } }, models: { default: 'local/scripted' } });
  const { session, manifest } = await planAudit(sourceFiles(1), honestModel, config);
  const status = async () => (await currentState(session, manifest)).status;
  expect(await status()).toBe('paused');

  await markStarting(session, manifest);
  expect(await status()).toBe('running');

  await (await lockForHosting(session, manifest)).release();
  expect(await status()).toBe('paused');
});
