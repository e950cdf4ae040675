import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { terminalStyleOf, withWaitNotice } from '../../src/cli/output.ts';
import { useMuster } from '../support/muster.ts';

const setUp = useMuster();
afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test.each([
  [{}, true, true],
  [{}, false, false],
  [{ NO_COLOR: '1' }, true, false],
  [{ TERM: 'dumb' }, true, false],
  [{ FORCE_COLOR: '1' }, false, true],
])('with %o, and a terminal being %s, colour is %s', (env, isTTY, color) => {
  const all = { NO_COLOR: '', FORCE_COLOR: '', TERM: 'xterm', ...env };
  for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value);
  expect(terminalStyleOf({ isTTY }).color).toBe(color);
});

test('a terminal is told of slow work, and not of quick work', async () => {
  const { isTTY } = process.stderr;
  process.stderr.isTTY = true;
  onTestFinished(() => void Object.assign(process.stderr, { isTTY }));
  const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  vi.useFakeTimers();
  const work = (ms) => new Promise((resolve) => setTimeout(resolve, ms, ms));

  const both = Promise.all([withWaitNotice('Quick', work(100)), withWaitNotice('Slow', work(9000))]);
  await vi.runAllTimersAsync();

  expect(await both).toEqual([100, 9000]);
  expect(written.mock.calls).toEqual([['Slow...\n']]);
});

test('a reader that has gone is no error', async () => {
  const { start } = await setUp();
  const { child, ended } = start('list', '--json');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
});
