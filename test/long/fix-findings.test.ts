import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { exportRun } from '../../src/client/inspect/export.ts';
import { packageRoot } from '../../src/contracts/package.ts';
import { kinds } from '../../src/kinds/index.ts';
import { forkOf } from '../../src/launch/fork.ts';
import { honestModel, statusesOf } from '../support/audit.ts';
import { clientOf } from '../support/history.ts';
import { call, useMuster } from '../support/muster.ts';
import { runGit, tempFolder, tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const SECRET = 'correct-horse-battery-9';

function fixes(request) {
  if (request.role !== 'migrator') return honestModel(request);
  const edit = call('edit_file', { path: request.files[0].path, edits: [{ oldText: 'eval', newText: 'Number' }] });
  return request.turn === 0 ? edit : call('submit_result', { summary: 'Fixed.' });
}

test('confirmed findings become a fix, whose bundle holds no changed file, and whose fork asks again', async () => {
  const { env, muster } = await setUp(fixes);
  const { session, audit, run } = await clientOf(env);
  const repository = tempRepository({ 'a.js': `const password = "${SECRET}";\neval(a);\n`, 'b.js': 'safe(b);\n' });
  writeFiles(repository, { 'b.js': 'eval(uncommitted);\n' });
  const { report: audited } = await audit(repository);
  await expect(run(kinds.migration.launch, { from: audited.run })).rejects.toThrow('--from needs --test');

  const fix = await run(kinds.migration.launch, { from: audited.run, test: 'node --check {files}', sandbox: false });

  expect(statusesOf(fix.report)).toEqual({ 'a.js': 'migrated', 'b.js': 'unchanged' });
  expect(fix.report.fixes).toMatchObject([
    { outcome: 'fixed' },
    { outcome: 'not_fixed', reason: expect.stringContaining('not at HEAD') },
  ]);
  expect((await muster('approve', fix.report.run, 'a1')).code).toBe(3);
  expect(runGit(repository, 'show', 'muster/mend-evil:a.js')).toContain('Number(a)');

  const again = await muster('migrate', '--from', 'last', '--test', 'true', '--branch', 'again', '--dry-run');
  expect(again.stderr).toContain(`Fixing the findings of ${audited.run}, in ${repository}.`);

  const bundle = join(tempFolder(), 'fix.muster');
  expect(await exportRun(session, fix.manifest, bundle)).toMatchObject({ withheld: 1 });
  const lines = gunzipSync(readFileSync(bundle)).toString().split('\n');
  expect(lines.filter((line) => line.includes(SECRET) || /^\{"key":"artifacts[^{]*"base64"/.test(line))).toEqual([]);

  const { report } = await run(forkOf(session, fix.manifest));
  expect(report).toMatchObject({ status: 'waiting', actions: [{ status: 'requested' }], fixes: fix.report.fixes });
  expect(report.actions[0].digest).not.toBe(fix.report.actions[0].digest);
});

test('a finding that was dismissed after the audit is fixed only if it is named', async () => {
  const { env, muster } = await setUp(fixes);
  const { audit, run } = await clientOf(env);
  const repository = tempRepository({ 'a.js': 'eval(a);\n', 'b.js': 'eval(b);\n' });
  const { report: audited } = await audit(repository);
  const [first, second] = audited.findings.map(({ id }) => id);
  const file = join(repository, 'muster-dismissals.yaml');
  const dismiss = (id) => muster('dismiss', audited.run, id, '--reason', 'It is a constant.', '--dismissals', file);
  const fixed = async (options) => {
    const { report } = await run(kinds.migration.launch, {
      from: audited.run,
      test: 'true',
      sandbox: false,
      ...options,
    });
    return report.fixes.map(({ finding }) => finding);
  };

  await dismiss(first);
  expect(await fixed({})).toEqual([second]);
  expect(await fixed({ finding: [first] })).toEqual([first]);
  const planned = await muster('migrate', '--from', audited.run, '--test', 'true', '--dry-run');
  expect(planned.stderr).toContain(`dismissed in ${file}: ${first}.`);

  // With no file named, both commands take the one in the current folder.
  const options = { env, cwd: tempFolder(), encoding: 'utf8' };
  const elsewhere = (...args) =>
    spawnSync(process.execPath, [join(packageRoot, 'dist/src/cli/main.js'), ...args], options);
  elsewhere('dismiss', audited.run, second, '--reason', 'So is this.');
  expect(elsewhere('migrate', '--from', audited.run, '--test', 'true', '--dry-run').stderr).toContain(
    'no finding left',
  );

  await dismiss(second);
  await expect(fixed({})).rejects.toThrow('no finding left to fix');
});
