import { once } from 'node:events';
import { createServer } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { offer, perform } from '../../src/effects/perform.ts';
import { pushBranch } from '../../src/effects/push-branch.ts';
import { DEFAULT_TIMEOUT_MS } from '../../src/tools/deadline.ts';
import { defineAction } from '../../src/tools/define.ts';
import { Toolbox } from '../../src/tools/toolbox.ts';
import { runGit, tempRepository } from '../support/repository.ts';
import { storageAt } from '../workspace/support.ts';

const { signal } = new AbortController();

async function offered(functions) {
  const preview = () => ({ title: 'Send', plan: null });
  const tool = defineAction({
    name: 'send',
    description: '',
    args: z.object({}),
    timeoutMs: 20,
    preview,
    ...functions,
  });
  const storage = storageAt();
  const manifest = { run: 'run', tools: [{ name: 'send', from: { worker: true } }] };
  const context = { ...storage, kind: {}, manifest, toolbox: new Toolbox({ ...storage, tools: [tool] }), signal };
  const action = await offer({ kind: 'send', args: {} }, context);
  return { action, carryOut: () => perform(action, { ...context, key: 'key' }) };
}

test('an action that outlasts its time ends unknown, and is not made again while it may still happen', async () => {
  const attempts = [];
  let sent: string | undefined;
  const { carryOut } = await offered({
    apply: (_, { signal }) => new Promise((resolve) => attempts.push({ signal, resolve })),
    lookUp: () => sent,
  });

  expect(await carryOut()).toMatchObject({ status: 'unknown', reason: expect.stringContaining('no answer in 0.02 s') });
  expect(attempts[0].signal.aborted).toBe(true);
  expect(await carryOut()).toMatchObject({ status: 'unknown', reason: expect.stringContaining('still running') });

  sent = 'Sent.';
  attempts[0].resolve(sent);
  await setImmediate();
  expect(await carryOut()).toMatchObject({ status: 'done', receipt: { message: 'Sent.' } });
  expect(attempts).toHaveLength(1);
});

test('a preview that never ends makes the action impossible', async () => {
  const { action } = await offered({ preview: () => new Promise(() => {}) });
  expect(action.impossible).toContain('no answer in 0.02 s');
});

test('a silent remote is given up on, and git is ended', async () => {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const [repository, address] = [tempRepository(), `git://127.0.0.1:${server.address().port}/shop`];
  runGit(repository, 'remote', 'add', 'origin', address);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());

  const plan = { repository, address, branch: 'new', head: 'HEAD' };
  const outcome = pushBranch.apply(plan, { env: {}, key: 'push', signal }).catch((error) => error.message);
  const [socket] = await once(server, 'connection');
  vi.advanceTimersByTime(DEFAULT_TIMEOUT_MS);

  expect(await outcome).toContain('no answer in 600 s');
  await once(socket.resume(), 'close');
});
