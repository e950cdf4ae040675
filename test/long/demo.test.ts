import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packageRoot } from '../../src/contracts/package.ts';
import { until } from '../support/muster.ts';
import { run } from '../support/package.ts';
import { runGit, tempFolder } from '../support/repository.ts';

const leftIn = (folder) => readdirSync(folder).filter((name) => name.startsWith('muster-'));

test("what the demo says is so, whatever the user's settings, and it leaves nothing behind", async () => {
  const changesBefore = runGit(packageRoot, 'status', '--porcelain', 'examples');
  const [temp, store] = [tempFolder(), tempFolder()];
  const env = { ...process.env, TMPDIR: temp, MUSTER_STORE: store, MUSTER_MODEL: 'other', NO_COLOR: '1' };

  const { stdout } = await run('npm', ['run', 'demo'], { cwd: packageRoot, env });

  const inOrder = [
    'The model is a script',
    'Killed, after',
    '2 dropped: 1 refuted by a verifier, 1 without true evidence',
    'Answered calls that were sent again: 0',
    '1 finding: 1 proven',
    'test/config.test.js fails without the patch',
    'Your repository is unchanged',
    'Created muster/new-logger',
    'its host was lost',
    'The report is identical',
  ];
  expect(stdout.replace(/\s+/g, ' ')).toMatch(new RegExp(inOrder.join('.*')));
  expect([...leftIn(temp), ...readdirSync(store)]).toEqual([]);
  expect(runGit(packageRoot, 'status', '--porcelain', 'examples')).toBe(changesBefore);
});

test('an interrupted demo tidies up', async () => {
  const temp = tempFolder();
  const demo = spawn(process.execPath, ['scripts/demo.mjs'], {
    cwd: packageRoot,
    env: { ...process.env, TMPDIR: temp },
  });
  let said = '';
  demo.stderr.on('data', (text) => {
    said += text;
  });
  await until(() => said.includes('Run shop'));
  demo.kill('SIGINT');

  expect(await once(demo, 'close')).toEqual([1, null]);
  expect(leftIn(temp)).toEqual([]);
});
