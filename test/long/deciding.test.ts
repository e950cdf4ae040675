import { expect, test } from 'vitest';
import { honestModel, playbookFile, sourceFiles } from '../support/audit.ts';
import { startGitHub } from '../support/github.ts';
import { branchesOf, edit, migrationFile, onBranch, renewingModel, submit, together } from '../support/migration.ts';
import { call, useMuster } from '../support/muster.ts';
import { commitAll, runGit, tempRepository } from '../support/repository.ts';

const setUp = useMuster();

test('a revision and a moved base each make a new action; two approvals at once make one branch; undo spares what was built on', async () => {
  const repository = tempRepository({ 'a.txt': 'old\n', 'b.txt': 'old\n' });
  const { muster } = await setUp((request) =>
    request.role === 'migrator' && request.brief.includes('Shout in b.txt')
      ? together(edit('b.txt', 'new', 'NEW'), submit)
      : renewingModel(request),
  );
  await muster('migrate', repository, '--playbook', migrationFile());

  const revised = await muster('revise', 'last', 'a1', '--note', 'Shout in b.txt', '--json');
  expect(revised.code).toBe(4);
  expect(new Set(revised.json.actions.map(({ digest }) => digest)).size).toBe(2);
  expect((await muster('approve', 'last', 'a1')).code).toBe(2);

  commitAll(repository);
  const overtaken = await muster('approve', 'last', 'a2', '--json');
  expect(overtaken.code).toBe(4);
  expect(overtaken.json.actions.map(({ status }) => status)).toEqual(['revised', 'failed', 'requested']);
  expect(branchesOf(repository)).toEqual(['main']);

  const both = await Promise.all([muster('approve', 'last', 'a3'), muster('approve', 'last', 'a3')]);
  expect(both.map(({ code }) => code)).toEqual([0, 0]);
  expect(runGit(repository, 'reflog', 'muster/renew').split('\n')).toHaveLength(1);
  expect([onBranch(repository, 'a.txt'), onBranch(repository, 'b.txt')]).toEqual(['new', 'NEW']);

  runGit(repository, 'branch', 'heir', 'muster/renew');
  expect(await muster('undo', 'last')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('heir builds on muster/renew'),
  });
  runGit(repository, 'branch', '-D', 'heir');
  expect((await muster('undo', 'last', '--json')).json.actions[2].status).toBe('undone');
  expect(branchesOf(repository)).toEqual(['main']);
});

test("an audit's lead can ask for issues only if allowed; they are decided in any order, and it hears what did not run", async () => {
  const github = await startGitHub();
  const { muster, model } = await setUp((request) => {
    if (request.role !== 'lead' || request.turn > 0) return honestModel(request);
    return together(
      call('create_issue', { title: 'First' }),
      call('create_issue', { title: 'Second', body: 'Fix it.' }),
    );
  }, github.env);
  const args = ['audit', tempRepository(sourceFiles(1)), '--playbook', playbookFile(), '--json'];

  expect((await muster(...args)).json).toMatchObject({ status: 'complete', actions: [] });
  await muster(...args, '--allow', 'create_issue');
  expect((await muster('approvals', '--json')).json.map(({ id }) => id)).toEqual(['a1', 'a2']);
  expect((await muster('approve', 'last', 'a2')).code).toBe(4);
  const { code, json } = await muster('reject', 'last', 'a1', '--note', 'Too soon.', '--json');

  expect(code).toBe(0);
  expect(json.actions.map(({ status }) => status)).toEqual(['rejected', 'done']);
  expect(github.issues).toMatchObject([{ title: 'Second', body: expect.stringMatching(/^Fix it\./) }]);
  expect(model.requests.at(-1).brief).toMatch(/a1 .* was rejected, and did not run. Their note: Too soon/);
});
