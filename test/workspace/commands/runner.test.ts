import { execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { CommandRunner } from '../../../src/workspace/commands/runner.ts';
import { Draft } from '../../../src/workspace/editing/draft.ts';
import { tempFolder, tempRepository } from '../../support/repository.ts';
import { snapshotOf, storageAt } from '../support.ts';
import { never, runnerOf } from './support.ts';

afterEach(() => vi.unstubAllEnvs());

/** A command that leaves a process outside its own group, and a way to count those that it started. */
function lingering() {
  const sleep = `sleep 90.${randomInt(1e9)}`;
  const lines = () => execFileSync('ps', ['-A', '-o', 'args='], { encoding: 'utf8' }).split('\n');
  const detach = `node -e "child_process.spawn('sleep', ['${sleep.slice(6)}'], { detached: true })"`;
  return {
    sleep,
    command: `echo begun; ${detach} & ${sleep}`,
    count: () => lines().filter((line) => line === sleep).length,
  };
}
const patiently = { timeout: 30_000 };

describe.each([true, false])('with sandbox %s', (sandbox) => {
  test('a command sees exactly the snapshot and the changes, whatever the last one left', async () => {
    const outside = tempFolder({ 'a.txt': 'outside\n' });
    const files = { 'src/a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n' };
    const { run, draft, applied } = await runnerOf(files, { sandbox });
    const { changes } = await applied((await applied(draft.write('new/d.txt', 'd\n'))).move('c.txt', null));
    const show = 'find . -name .git -prune -o -type f -print | sort | xargs grep .';
    expect((await run(show, { changes })).output).toBe('./b.txt:b\n./new/d.txt:d\n./src/a.txt:a\n');
    await run(
      `echo X > b.txt; echo X > "$(printf 'odd\\377')"; rm -r src c.txt; ln -s ${outside} src; mkdir -p c.txt .git/x; touch .git/x/y; chmod 0 .git`,
    );
    expect((await run(show)).output).toBe('./b.txt:b\n./c.txt:c\n./src/a.txt:a\n');
    expect(readFileSync(join(outside, 'a.txt'), 'utf8')).toBe('outside\n');
  });

  test('setup runs once, cannot be spoiled, and its links lead to the code under test', async () => {
    const log = join(tempFolder(), 'log');
    const setup = `echo ran >> ${log}; mkdir -p node_modules/dep dist; echo dep > node_modules/dep/x; echo built > dist/x
      ln -s ../lib node_modules/near; ln -s "$PWD/lib" node_modules/far; echo 2 > deps.lock`;
    const files = { 'lib/x': 'old\n', 'deps.lock': '1\n' };
    const { runner, run, another, draft, applied } = await runnerOf(files, { sandbox, setup });
    const [result] = await Promise.all([runner.setUp({}, never), run('true')]);
    expect(Object.keys(result.changes)).toEqual(['deps.lock']);
    const cache = 'mkdir -p node_modules/.cache/tool';
    expect(await run(`echo bad > node_modules/dep/x; echo bad > dist/x; ${cache}`)).toMatchObject({ status: 'passed' });
    const { changes } = await applied(draft.write('lib/x', 'new\n'));
    const show =
      'cat node_modules/dep/x dist/x node_modules/near/x node_modules/far/x deps.lock; ls node_modules/.cache';
    for (const each of [run, another().run]) {
      expect(await each(show, { changes, capture: true })).toMatchObject({
        output: 'dep\nbuilt\nnew\nnew\n2\n',
        changes,
      });
    }
    expect(readFileSync(log, 'utf8')).toBe('ran\n');
  });

  test('an abort ends every process, and so does the end of the command', async () => {
    const { run } = await runnerOf({ a: '' }, { sandbox });
    const { command, sleep, count } = lingering();
    const controller = new AbortController();
    const running = run(command, { signal: controller.signal });
    await expect.poll(count, patiently).toBe(2);
    controller.abort(new Error('enough'));
    await expect(running).rejects.toThrow('enough');
    expect(await run(`${sleep} & echo done`)).toMatchObject({ status: 'passed', output: 'done\n' });
    await expect.poll(count, patiently).toBe(0);
  });

  test('a killed host takes its commands with it', async () => {
    const { command, count } = lingering();
    const built = (name) => new URL(`../../../dist/src/workspace/commands/${name}.js`, import.meta.url);
    const cwd = tempFolder();
    const script = `const { runShell } = await import('${built('shell')}');
      const { sandboxFor } = await import('${built('sandbox/sandbox')}');
      const [cwd, env] = [process.cwd(), { PATH: process.env.PATH }];
      const wrapper = ${sandbox} ? sandboxFor(env, []).wrap({ tree: cwd, scratch: cwd, mountPoint: cwd, mounts: [] }) : undefined;
      await runShell(process.argv[1], { cwd, env, wrapper, timeoutMs: 60000, signal: new AbortController().signal });`;
    const host = spawn(process.execPath, ['--input-type=module', '-e', script, command], { cwd, stdio: 'inherit' });
    onTestFinished(() => void host.kill());
    await expect.poll(count, patiently).toBe(2);
    host.kill('SIGKILL');
    await expect.poll(count, patiently).toBe(0);
  });
});

test('a timeout keeps the output so far', async () => {
  const { run } = await runnerOf({ a: '' }, { timeoutMs: 1000 });
  expect(await run('echo begun; sleep 60')).toMatchObject({ status: 'timed_out', exitCode: null, output: 'begun\n' });
});

test('a failure is told from a missing command, and long output keeps both ends', async () => {
  const { run } = await runnerOf({ a: '' });
  expect(await run('echo out; echo err >&2; exit 3')).toMatchObject({ status: 'failed', exitCode: 3, stdout: 'out\n' });
  expect(await run('no-such-tool')).toMatchObject({
    status: 'not_run',
    output: expect.stringContaining('no-such-tool'),
  });
  expect((await run('seq 250000')).output).toMatch(/^1\n2\n[\d\n]*\[[\d,]+ bytes left out\][\d\n]*\n250000\n$/);
});

test('a failed setup is tried again, and is the reason why a command did not run', async () => {
  const flag = join(tempFolder(), 'flag');
  const { run } = await runnerOf({ a: '' }, { setup: `test -e ${flag} || { touch ${flag}; echo offline; exit 1; }` });
  expect(await run('true')).toMatchObject({ status: 'not_run', output: 'offline\n' });
  expect(await run('true')).toMatchObject({ status: 'passed' });
});

test('a worktree inside the checkout finds neither its repository nor, without a sandbox, its code', async () => {
  const checkout = tempRepository({ a: '' });
  const { snapshot, storage } = await snapshotOf(checkout, {}, storageAt(join(checkout, '.muster')));
  const options = {
    id: 'run',
    setup: 'rm -r .git; ! git rev-parse',
    env: {},
    timeoutMs: 60_000,
    sandbox: false,
    checkout,
  };
  const runner = new CommandRunner(storage, snapshot, options);
  expect((await runner.setUp({}, never)).status).toBe('passed');
  await expect(runner.run('true', { changes: {}, setUpWith: {}, signal: never })).rejects.toThrow('MUSTER_HOME');
});

test('file names stay text, however {files} is quoted', async () => {
  const { run } = await runnerOf({ a: '' });
  const files = ['é x.ts', `it's "b".js`, '-rf', '$(echo no)`echo no`$&\\.js'];
  const print = 'printf "%s\\n"';
  for (const command of [
    `${print} {files}`,
    `${print} "{files}"`,
    `${print} '{files}'`,
    `sh -c '${print} {files}'`,
    `sh -c "printf '%s\\n' {files}"`,
    `${print} "$(${print} {files})"`,
  ]) {
    expect((await run(command, { files })).output, command).toBe(`${files.join('\n').replace('-rf', './-rf')}\n`);
  }
  const many = Array.from({ length: 5000 }, (_, index) => `a/rather/long/path/to/file/${index}.js`);
  expect((await run('set -- {files}; echo $#', { files: many })).output).toBe('5000\n');
});

test('no key reaches a command or its output', async () => {
  vi.stubEnv('OPENAI_API_KEY', 'muster-own-key');
  vi.stubEnv('npm_config_fund', 'false');
  const settings = { sandbox: false, setup: 'env', env: { MODE: 'test' } };
  const { runner, run } = await runnerOf({ '.env': 'DB_PASSWORD=x7Gq92LmPz41\n' }, settings);
  const [setup, command] = [(await runner.setUp({}, never)).output, (await run('env')).output];
  expect(setup).toContain('npm_config_fund=false');
  expect(command).toContain('MODE=test');
  expect(command).not.toContain('npm_config_fund');
  expect(setup + command).not.toContain('OPENAI_API_KEY');
  const { output } = await run('cut -d= -f2 .env; printf "\\033[31m%s\\033[0m" "$PWD/src/a.js"');
  expect(output).toMatch(/^MASKED_12_CHARS_\w+\nsrc\/a.js$/);
});

test('capture returns what a command changed, and collect stays within the tree', async () => {
  const outside = tempFolder({ secret: 'no' });
  const { run, store, snapshot } = await runnerOf({
    a: 'a\n',
    b: 'b\n',
    c: 'c\n',
    d: 'd\n',
    '.gitignore': '*.log\n',
  });
  const command = 'echo A > a; mkdir e; mv b e/b; chmod +x c; touch d; echo report > x.log';
  const { changes, collected } = await run(command, { capture: true, collect: 'x.log' });
  expect(Object.keys(changes)).toEqual(['a', 'b', 'c', 'e/b']);
  expect(changes).toMatchObject({ b: null, c: { mode: '100755' }, 'e/b': { from: 'b' } });
  expect((await (await Draft.of(store, snapshot, changes)).read('a')).lines).toEqual(['A']);
  expect(collected).toBe('report\n');
  expect(await run(`ln -s ${outside} out`, { collect: 'out/secret' })).not.toHaveProperty('collected');
});

test('commands at once each have a tree of their own, up to the limit, until all is disposed of', async () => {
  const { runner, run, draft, storage } = await runnerOf({ a: '' }, { concurrency: 3 });
  const numbers = ['1', '2', '3', '4', '5', '6', '7', '8'];
  const drafts = await Promise.all(numbers.map((number) => draft.write('a', number)));
  const results = await Promise.all(drafts.map(({ changes }) => run('cat a', { changes })));
  expect(results.map(({ output }) => output)).toEqual(numbers);
  expect(readdirSync(join(storage.home, 'work/run/trees'))).toHaveLength(3);
  await runner.dispose();
  expect(existsSync(join(storage.home, 'work/run'))).toBe(false);
});
