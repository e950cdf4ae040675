import { expect, test } from 'vitest';
import { tempFolder } from '../../support/repository.ts';
import { runnerOf } from './support.ts';

test('a glob joins the reports that the command wrote, in path order', async () => {
  const outside = tempFolder({ 'TEST-out.xml': 'outside' });
  const { run } = await runnerOf({ 'b/out/TEST-old.xml': 'committed' }, { setup: 'echo setup > b/out/TEST-gone.xml' });
  const write = `mkdir -p a/out node_modules/out c; printf 2 > b/out/TEST-a.xml; printf 1 > a/out/TEST-z.xml
    echo no | tee a/out/other.txt node_modules/out/TEST-n.xml; ln -s ${outside} c/out; ln -s ${outside}/* a/out/`;
  expect((await run(write, { collect: '**/out/TEST-*.xml' })).collected).toBe('1\n2');
  expect((await run(write, { collect: './b/out/*.xml' })).collected).toBe('2');
  expect(await run(write, { collect: '*.xml' })).not.toHaveProperty('collected');
  expect((await run('printf 1 > "r[1].xml"; printf 2 > r1.xml', { collect: 'r[1].xml' })).collected).toBe('1');
});

test('reports past the limit are not read, and the result says why', async () => {
  const { run } = await runnerOf({ a: '' });
  const result = await run('for n in 1 2; do dd if=/dev/null of=$n.xml bs=1 seek=40000000; done', { collect: '*.xml' });
  expect(result).not.toHaveProperty('collected');
  expect(result.uncollected).toContain('over 64 MB at *.xml');
});
