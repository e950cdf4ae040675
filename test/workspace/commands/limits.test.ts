import { expect, test } from 'vitest';
import { runnerOf } from './support.ts';

const MB = 2 ** 20;
const limits = { memoryBytes: 150 * MB, diskBytes: 20 * MB, processes: 20 };
const fill = (path) => `head -c ${40 * MB} /dev/zero > ${path}; sleep 50`;

test.each([
  ['memory', `node -e "globalThis.kept = Buffer.alloc(${300 * MB}, 1); setTimeout(() => {}, 50000)"`],
  ['disk', fill('/tmp/big')],
  ['disk', fill('"$HOME/big"')],
  ['disk', fill('big')],
  ['processes', 'for n in $(seq 40); do sleep 50 & done; wait'],
])('a command is stopped past its limit on %s: %s', async (key, command) => {
  const { run } = await runnerOf({ a: '' }, { limits });

  expect(await run(command)).toMatchObject({ status: 'failed', overLimit: expect.stringContaining(`limits.${key}`) });
});

test('a command within its limits passes', async () => {
  const { run } = await runnerOf({ a: '' }, { limits });

  expect((await run(`head -c ${5 * MB} /dev/zero | tee /tmp/a > b; sleep 0.6`)).status).toBe('passed');
});
