import { expect, onTestFinished, test } from 'vitest';
import { Muster } from '../../src/library/index.ts';
import { configureApprovers, newKey } from '../support/approvers.ts';
import { branchesOf, migrationFile } from '../support/migration.ts';
import { useMuster } from '../support/muster.ts';
import { commitAll, tempRepository } from '../support/repository.ts';

const setUp = useMuster();

function playbook() {
  return migrationFile({ files: ['**/*.txt'], rewrites: [{ regex: 'old', fix: 'new' }] });
}

const resultsOf = (outcomes) => outcomes.map(({ run, id, result, status }) => `${run} ${id} ${status ?? result}`);

test('a token decides what was listed: nothing risky unless asked, and nothing that came later', async () => {
  const { muster } = await setUp();
  const split = tempRepository({ 'a/x.txt': 'old\n', 'b/x.txt': 'old\n', 'c/requirements.txt': 'old\n' });
  const moved = tempRepository({ 'x.txt': 'old\n' });
  await muster('migrate', split, '--playbook', playbook(), '--id', 'split', '--split', 'folders');
  await muster('migrate', moved, '--playbook', playbook(), '--id', 'moved');
  const listed = (await muster('approvals', '--json')).json;
  const [{ token }] = listed;
  expect(listed.map(({ risks }) => risks.join())).toEqual(['', '', '', expect.stringContaining('manifest changed')]);
  expect((await muster('approvals')).stdout).toMatch(
    new RegExp(`split a2.*Set apart: 1 action.*split a3.*approve --listed ${token}\n`, 's'),
  );
  await muster('reject', 'split', 'a2');
  commitAll(moved);

  const first = await muster('approve', '--listed', token, '--json');
  expect(resultsOf(first.json)).toEqual(['moved a1 failed', 'split a1 done', 'split a2 refused', 'split a3 set_apart']);
  expect([first.code, first.json[2].reason]).toEqual([2, expect.stringContaining('already decided: reject')]);
  expect(branchesOf(split)).toHaveLength(2);

  const again = await muster('approve', '--listed', token, '--risky', '--json');
  expect(resultsOf(again.json)).toEqual(['moved a1 failed', 'split a1 done', 'split a2 refused', 'split a3 done']);
  expect(branchesOf(split)).toHaveLength(3);
  expect(branchesOf(moved)).toEqual(['main']);
  const [later, ...others] = (await muster('approvals', '--json')).json;
  expect([later.run, later.id, others]).toEqual(['moved', 'a2', []]);

  expect((await muster('approve', '--listed', later.digest.slice(0, 16))).stderr).toContain('has no list');
  expect((await muster('approve', 'moved', '--listed', later.token)).stderr).toContain('Give either');
  expect((await muster('reject', '--listed', later.token, '--risky')).code).toBe(0);
});

test('the library signs each listed action that needs it, and sends nothing without a key', async () => {
  const { env } = await setUp();
  const [ann, bo] = [newKey(), newKey()];
  async function launch(id) {
    const muster = await Muster.open({ env });
    onTestFinished(() => muster.close());
    await muster.migrate({ id, path: tempRepository({ 'x.txt': 'old\n' }), playbook: playbook() });
    return muster;
  }
  await launch('open');
  configureApprovers(env.MUSTER_HOME, 2, [`ann ${ann.line}`, `bo ${bo.line}`]);
  await launch('one');
  const muster = await launch('two');
  const [{ token }] = await muster.approvals();
  const approve = async (sign) => resultsOf(await muster.decideListed(token, { decision: 'approve', sign }));

  await expect(approve(undefined)).rejects.toThrow('Nothing was decided');
  await expect(muster.decideListed(token, { decision: 'revise' })).rejects.toThrow('decision');
  expect(await muster.approvals()).toHaveLength(3);
  expect(await approve(ann.file)).toEqual(['two a1 requested', 'one a1 requested', 'open a1 done']);
  expect(await approve(ann.file)).toEqual(['two a1 refused', 'one a1 refused', 'open a1 done']);
  expect(await approve(bo.file)).toEqual(['two a1 done', 'one a1 done', 'open a1 done']);
});
