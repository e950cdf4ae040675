import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FilesystemStore } from '../../../src/store/filesystem.ts';
import { spareSetups } from '../../../src/workspace/commands/setup/kept-setups.ts';
import { AttemptLost } from '../../../src/workspace/joinable.ts';
import { commitAll, tempFolder, tempRepository, writeFiles } from '../../support/repository.ts';
import { storageAt } from '../support.ts';
import { never, runnerAtHead, runnerOf } from './support.ts';

const FILES = { 'package.json': '{}', 'src/a.js': 'a\n', 'install.sh': '' };
const INSTALL = 'mkdir node_modules; echo dep > node_modules/x';

/** Each call commits `files`, and sets a new run up on the result. */
function runsOf(setup: string) {
  const [repository, storage] = [tempRepository(FILES), storageAt()];
  async function launch(files?, settings = {}, own = storage) {
    if (files) {
      writeFiles(repository, files);
      commitAll(repository);
    }
    const made = await runnerAtHead(repository, { id: randomUUID(), setup, ...settings }, own);
    const result = await made.runner.setUp({}, never);
    expect(result.status).toBe('passed');
    return { ...made, result, reused: result.reused === true };
  }
  return { launch, storage };
}

function keepsAccessTimes() {
  const path = join(tempFolder({ a: 'a' }), 'a');
  utimesSync(path, 0, 1);
  readFileSync(path);
  return statSync(path).atimeMs > 0;
}

test('installed packages are kept until a manifest, a named file or a variable changes', async () => {
  const { launch } = runsOf(`${INSTALL}; test -f install.sh`);
  const first = await launch();
  const second = await launch({ 'src/a.js': 'b\n' });
  expect([first.reused, second.reused, second.result.durationMs]).toEqual([false, true, first.result.durationMs]);
  expect((await second.run('cat node_modules/x src/a.js')).output).toBe('dep\nb\n');
  expect((await launch({ 'web/yarn.lock': '' })).reused).toBe(false);
  expect((await launch({ 'install.sh': '#' })).reused).toBe(false);
  expect((await launch(undefined, { env: { MODE: 'other' } })).reused).toBe(false);
});

test('a fresh run reuses nothing but its own, and later runs take what it made', async () => {
  const { launch } = runsOf('mkdir node_modules; echo $$ > node_modules/x');
  const made = async ({ run }) => (await run('cat node_modules/x')).output;
  const first = await made(await launch());
  const fresh = await launch(undefined, { id: 'fresh', fresh: true });
  const again = await launch(undefined, { id: 'fresh', fresh: true });
  expect([fresh.reused, again.reused, again.result.durationMs]).toEqual([false, false, fresh.result.durationMs]);
  const own = await made(fresh);
  expect(own).not.toBe(first);
  expect([await made(again), await made(await launch())]).toEqual([own, own]);
});

test.each([
  ['builds', 'mkdir dist; echo built > dist/x'],
  ['changes a tracked file', `${INSTALL}; echo 1 > package.json`],
  [
    'has pip copy the source',
    `d=.venv/lib/python3/site-packages/a.dist-info; mkdir -p $d; echo '{"dir_info": {}, "url": "file:///x"}' > $d/direct_url.json`,
  ],
])('a setup that %s is kept only for the same tree', async (_, setup) => {
  const { launch } = runsOf(setup);
  await launch();
  expect([(await launch()).reused, (await launch({ 'src/a.js': 'b\n' })).reused]).toEqual([true, false]);
});

test('source that setup read is an input, wherever it put the copy', async ({ skip }) => {
  skip(!keepsAccessTimes());
  const { launch } = runsOf('mkdir node_modules; cp -r src node_modules/own');
  await launch();
  expect((await launch({ 'README.md': '' })).reused).toBe(true);
  expect((await launch({ 'src/a.js': 'b\n' })).reused).toBe(false);
  expect((await launch({ 'src/b.js': '' })).reused).toBe(false);
});

test('a setup that made nothing in the tree runs for every run', async () => {
  const { launch } = runsOf('true');
  expect([(await launch()).reused, (await launch()).reused]).toEqual([false, false]);
});

test('what setup changed reaches a run of another store', async () => {
  const { launch, storage } = runsOf(`${INSTALL}; echo locked > package.json`);
  await launch();
  const { reused, run } = await launch(undefined, {}, { ...storage, store: new FilesystemStore(tempFolder()) });
  expect([reused, (await run('cat package.json')).output]).toEqual([true, 'locked\n']);
});

test('only eight are kept, besides those in use', async () => {
  const { storage, another, ...held } = await runnerOf(FILES, { setup: INSTALL });
  await held.runner.setUp({}, never);
  for (let n = 1; n <= 9; n++) {
    const { runner } = another({ id: `r${n}`, fresh: true });
    await runner.setUp({}, never);
    await runner.dispose();
  }
  expect(readdirSync(join(storage.home, 'setups'))).toHaveLength(9);
  expect((await held.run('cat node_modules/x')).output).toBe('dep\n');
  expect(await spareSetups(storage.home, ['r9'])).toHaveLength(7);
});

/** A setup that logs its process, and then waits to be let go. */
async function waitingSetup(settings = {}, first = 'true') {
  const folder = tempFolder();
  const [log, gate] = [join(folder, 'log'), join(folder, 'gate')];
  const setup = `${first}; echo $$ >> ${log}; until test -e ${gate}; do sleep 0.02; done`;
  const { runner } = await runnerOf({ a: '' }, { setup, ...settings });
  const controller = new AbortController();
  const attempt = runner.setUp({}, controller.signal);
  const started = () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n').filter(Boolean) : []);
  await expect.poll(started, { timeout: 30_000 }).toHaveLength(1);
  const isAlive = () => {
    try {
      return process.kill(Number(started()[0]), 0);
    } catch {
      return false;
    }
  };
  return { runner, controller, attempt, started, isAlive, letGo: () => writeFileSync(gate, '') };
}

test('the attempt after a lost one joins its setup', async () => {
  const { runner, controller, attempt, started, letGo } = await waitingSetup();
  controller.abort(new AttemptLost());
  await expect(attempt).rejects.toThrow(AttemptLost);
  const next = runner.setUp({}, never);
  letGo();
  expect((await next).status).toBe('passed');
  expect(started()).toHaveLength(1);
});

test('any other abort ends setup at once, and so does closing between attempts', async () => {
  const stopped = await waitingSetup();
  stopped.controller.abort(new Error('enough'));
  await expect(stopped.attempt).rejects.toThrow('enough');
  expect(stopped.isAlive()).toBe(false);

  const { runner, controller, attempt, isAlive } = await waitingSetup();
  controller.abort(new AttemptLost());
  await expect(attempt).rejects.toThrow();
  expect(isAlive()).toBe(true);
  await runner.close();
  expect(isAlive()).toBe(false);
});

test('a running setup tells its time and its latest whole lines, masked', async () => {
  const told = [];
  const settings = { env: { API_TOKEN: 'x7Gq92LmPz41' }, onSetup: async (setup) => void told.push(setup) };
  const { attempt, letGo } = await waitingSetup(settings, `printf 'a\\nb\\n10%%\\r%s\\nx7Gq92' $API_TOKEN`);
  await expect
    .poll(() => told.at(-1)?.output, { timeout: 30_000 })
    .toEqual(['b', '10%', expect.stringMatching(/^MASKED_/)]);
  expect(told[0].elapsedMs).toBeGreaterThan(900);
  letGo();
  await attempt;
  expect(told.at(-1)).toBeUndefined();
});
