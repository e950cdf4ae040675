import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { birthOf, lockHolder, tryLock } from '../../src/store/lock.ts';

const built = new URL('../../dist/src/store/lock.js', import.meta.url).href;
const HOLD = `if (await tryLock(path)) console.log(process.pid); setInterval(() => {}, 1000);`;
let folder: string;
let path: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'muster-lock-'));
  path = join(folder, 'a long path with spaces '.repeat(8), 'é', 'run.lock');
});
afterEach(() => rm(folder, { recursive: true, force: true }));

function start(body: string, wrapper: string[] = []) {
  const script = `import { tryLock } from '${built}'; const path = process.argv[1]; ${body}`;
  const [command, ...args] = [...wrapper, process.execPath, '--input-type=module', '-e', script, path];
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

async function plantMark(name: string) {
  await mkdir(path, { recursive: true });
  await writeFile(join(path, name), '');
}

test('is held until released, and leaves nothing behind', async () => {
  expect(await lockHolder(path)).toBeUndefined();
  const lock = await tryLock(path);
  expect(await lockHolder(path)).toMatchObject({ pid: process.pid });
  expect(await tryLock(path)).toBeUndefined();
  await lock.release();
  expect(await readdir(dirname(path))).toEqual([]);
});

test('a second release does not free the next holder', async () => {
  const first = await tryLock(path);
  await first.release();
  expect(await tryLock(path)).toBeDefined();
  await first.release();
  expect(await tryLock(path)).toBeUndefined();
});

test('a suspended holder keeps it, and a killed one frees it for exactly one taker', async () => {
  const holder = start(HOLD);
  await once(holder.stdout, 'data');
  holder.kill('SIGSTOP');
  expect(await tryLock(path)).toBeUndefined();
  expect(await lockHolder(path)).toMatchObject({ pid: holder.pid });
  holder.kill('SIGKILL');
  await once(holder, 'exit');
  const locks = await Promise.all(Array.from({ length: 30 }, () => tryLock(path)));
  expect(locks.filter(Boolean)).toHaveLength(1);
});

test('a zombie holds nothing', async () => {
  const neverReaps = start(HOLD, ['sh', '-c', '"$@" & exec sleep 60', 'sh']);
  const pid = Number((await once(neverReaps.stdout, 'data'))[0]);
  process.kill(pid, 'SIGKILL');
  await vi.waitFor(async () => expect(await tryLock(path)).toBeDefined(), 10_000);
  expect(process.kill(pid, 0)).toBe(true);
});

test.each([
  ['a pid that was given to another process', (birth) => `${process.pid}.${birth}0.a`],
  ['the same pid and start time before a reboot', (birth) => `${process.pid}.x${birth.slice(1)}.a`],
  ['a stray file', () => '.DS_Store'],
])('%s holds nothing', async (_, name) => {
  await plantMark(name(await birthOf(process.pid)));
  expect(await lockHolder(path)).toBeUndefined();
  expect(await tryLock(path)).toBeDefined();
});

test('racing processes never hold it together', async () => {
  const counter = join(folder, 'counter');
  await writeFile(counter, '0');
  const increment = `
    const fs = await import('node:fs/promises'), counter = ${JSON.stringify(counter)};
    for (let done = 0; done < 25; ) {
      const lock = await tryLock(path);
      if (!lock) continue;
      await fs.writeFile(counter, String(Number(await fs.readFile(counter, 'utf8')) + 1));
      if (++done < 25) await lock.release(); // The last time, it dies holding the lock.
    }`;
  await Promise.all(Array.from({ length: 4 }, () => once(start(increment), 'exit')));
  expect(await readFile(counter, 'utf8')).toBe('100');
});
