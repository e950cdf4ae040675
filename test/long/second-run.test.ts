import { existsSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exitOfReport } from '../../src/cli/exit.ts';
import { acceptLesson, dismiss } from '../../src/client/control/remember.ts';
import { diffRuns } from '../../src/client/inspect/diff.ts';
import { replay } from '../../src/client/inspect/replay.ts';
import { collectGarbage } from '../../src/client/maintenance/gc.ts';
import { kinds } from '../../src/kinds/index.ts';
import { prepareLaunch } from '../../src/launch/launch.ts';
import { getArtifact, putArtifact } from '../../src/store/artifacts.ts';
import { leaseToSweep, leaseToWrite } from '../../src/store/leases.ts';
import { createManifest } from '../../src/store/runs.ts';
import { changedSince } from '../../src/workspace/git/since.ts';
import { flawsIn, honestModel, placesOf, statusesOf } from '../support/audit.ts';
import { clientOf } from '../support/history.ts';
import { call, useMuster } from '../support/muster.ts';
import { commitAll, runGit, tempFolder, tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const fatesOf = ({ findings }) => Object.fromEntries(findings.map(({ evidence, fate }) => [evidence[0].path, fate]));

test('against a baseline, only a change to the cited code makes a finding fixed, and only a new one fails', async () => {
  const { env } = await setUp((request) => {
    if (request.role !== 'auditor') return honestModel(request);
    const files = request.files.filter(({ lines }) => !lines.some(({ text }) => text.includes('overlook')));
    return call('submit_result', { findings: flawsIn({ files }) });
  });
  const { audit, session } = await clientOf(env);
  const names = ['fixed', 'missed', 'shifted', 'deleted', 'renamed', 'untouched'];
  const repository = tempRepository(Object.fromEntries(names.map((name) => [`${name}.js`, `eval(${name});\n`])));
  const first = await audit(repository);
  const baseline = join(tempFolder(), 'baseline.json');
  writeFileSync(baseline, Buffer.from(`\ufeff${JSON.stringify(first.report)}`, 'utf16le'));

  for (const name of ['deleted.js', 'renamed.js']) rmSync(join(repository, name));
  writeFiles(repository, {
    'fixed.js': 'parse(fixed);\n',
    'missed.js': '// overlook\neval(missed);\n',
    'shifted.js': '\n\n  eval( shifted );\n',
    'moved.js': 'eval(renamed);\n',
    'added.js': 'eval(added);\n',
  });
  const { report, manifest } = await audit(repository, { baseline, since: 'main' });

  expect(statusesOf(report)['untouched.js']).toBe('excluded');
  expect(fatesOf(report.comparison)).toEqual({
    'added.js': 'new',
    'moved.js': 'persisting',
    'shifted.js': 'persisting',
    'fixed.js': 'fixed',
    'deleted.js': 'fixed',
    'missed.js': 'not_rechecked',
    'untouched.js': 'not_rechecked',
  });
  expect(await diffRuns(session, first.manifest.run, manifest.run)).toEqual(report.comparison);
  await expect(audit(tempRepository({ 'other.js': 'a\n' }), { baseline })).rejects.toThrow('only 0 of its 6 files');
  expect(exitOfReport(report, 'high')).toBe(1);
  expect(exitOfReport({ ...report, findings: report.findings.filter(({ fate }) => fate !== 'new') }, 'high')).toBe(0);
});

test("--since says why it cannot tell what has changed, and runs none of the repository's filters", async () => {
  const repository = tempRepository({ 'a.js': 'a\n', 'sub/é b.js': 'b\n', '.gitattributes': '* filter=mark\n' });
  const marker = join(tempFolder(), 'ran');
  runGit(repository, 'checkout', '--quiet', '--orphan', 'apart');
  commitAll(repository, 'Begin again');
  const shallow = tempFolder();
  runGit(shallow, 'clone', '--quiet', '--depth=1', '--no-single-branch', `file://${repository}`, '.');
  runGit(repository, 'config', 'filter.mark.clean', `touch ${marker}; cat`);
  utimesSync(join(repository, 'a.js'), 1, 1);

  expect((await changedSince(repository, 'HEAD')).paths).toEqual([]);
  await expect(changedSince(repository, 'main')).rejects.toThrow('no merge base');
  await expect(changedSince(shallow, 'origin/main')).rejects.toThrow('--unshallow');
  await expect(changedSince(repository, '--output=x')).rejects.toThrow('no commit named');
  await expect(changedSince(tempFolder(), 'main')).rejects.toThrow('needs a git repository');
  writeFiles(repository, { 'sub/é b.js': 'c\n', 'sub/new.js': 'n\n', 'other.js': 'o\n' });
  expect((await changedSince(join(repository, 'sub'), 'HEAD')).paths).toEqual(['new.js', 'é b.js']);
  expect(existsSync(marker)).toBe(false);
});

test('dismissals and lessons hold only once a person has recorded them, and lapse with their code', async () => {
  const lessons = [
    { lesson: 'All input is signed.', evidence: [{ path: 'sign.js', quote: 'check(signature)' }] },
    { lesson: 'This one is made up.', evidence: [{ path: 'sign.js', quote: 'not there' }] },
  ];
  const { env, model } = await setUp((request) =>
    request.role === 'auditor' ? call('submit_result', { findings: flawsIn(request), lessons }) : honestModel(request),
  );
  const { audit } = await clientOf(env);
  const folder = tempFolder({ 'a.js': 'eval(a);\n', 'b.js': 'eval(b);\n', 'sign.js': 'check(signature);\n' });
  const dismissals = join(tempFolder({ 'kept.yaml': '\ufeff# Ours.\r\ndismissals:\r\n' }), 'kept.yaml');
  const wasTold = () => model.requests.splice(0).some(({ brief }) => brief.includes('All input is signed. (20'));
  const first = await audit(folder, { dismissals });
  expect(first.report.lessons.map(({ lesson }) => lesson)).toEqual(['All input is signed.']);
  expect(wasTold()).toBe(false);

  await Promise.all(first.report.findings.map(({ id }) => dismiss(first, id, 'It is: a "constant".', { by: 'qa' })));
  await acceptLesson(first, first.report.lessons[0].id);
  await expect(dismiss(first, 'F-', 'Either.')).rejects.toThrow('could mean');
  expect(readFileSync(dismissals, 'utf8')).toContain('# Ours.\r\n');

  writeFiles(folder, { 'a.js': '// moved down\neval(a);\n', 'b.js': 'eval(b + input);\n' });
  const { report } = await audit(folder, { dismissals });
  expect(placesOf(report.findings)).toEqual(['b.js:1']);
  expect(report.dropped).toMatchObject([{ by: 'person', reason: expect.stringContaining('a "constant". (qa, 20') }]);
  expect(report.notices.join()).toContain(first.report.findings[1].id);
  expect(wasTold()).toBe(true);

  writeFiles(folder, { 'sign.js': '// check(signature);\n' });
  await audit(folder, { dismissals });
  expect(wasTold()).toBe(false);
});

test('gc keeps what a kept run, an unended run or a launch needs, and gives way to a writer', async () => {
  const { env } = await setUp(honestModel);
  const { audit, session } = await clientOf(env);
  const { store, home } = session;
  const old = await audit(tempFolder({ 'old.js': 'eval(old);\n' }));
  const draft = async (text) =>
    (await prepareLaunch(session, kinds.audit.launch, { path: tempFolder({ 'a.js': text }) })).manifest;
  const [unended, launching] = [await draft('unended\n'), await draft('launching\n')];
  await createManifest(store, unended);
  await store.remove(`leases/pins/${unended.nonce}`);
  const kept = await audit(tempFolder({ 'kept.js': 'eval(kept);\n' }));
  const stray = await putArtifact(store, 'stray');
  writeFiles(home, { 'snapshots/.draft-killed/HEAD': '', 'snapshots/.draft-busy/HEAD': '', 'work/left/file': '' });
  utimesSync(join(home, 'snapshots/.draft-killed'), 1, 1);
  const retention = { keep: 1, olderThan: 0 };

  expect(await collectGarbage(session, { keep: 0, olderThan: 1, dryRun: true })).toMatchObject({
    runs: [],
    artifacts: 1,
  });
  const endWriting = await leaseToWrite(store);
  expect(await collectGarbage(session, retention)).toMatchObject({ runs: [old.manifest.run], deferred: true });
  await getArtifact(store, stray);
  await endWriting();
  expect(await collectGarbage(session, retention)).toMatchObject({ keptRuns: 2, reuseEntries: 3, deferred: false });

  for (const ref of [stray, ...old.manifest.snapshot.pack])
    await expect(getArtifact(store, ref)).rejects.toThrow('missing');
  for (const { snapshot } of [unended, launching]) await getArtifact(store, snapshot.pack[0]);
  expect(readdirSync(join(home, 'snapshots')).sort()).toEqual([
    '.draft-busy',
    expect.stringContaining(unended.snapshot.tree),
  ]);
  expect([...readdirSync(join(home, 'work')), ...readdirSync(join(home, 'hosts'))]).toEqual([]);
  expect(await replay(session, kept.manifest.run, { agents: true })).toMatchObject({
    mismatch: undefined,
    checked: { report: true },
  });

  const order = [];
  const endSweep = await leaseToSweep(store);
  const waiting = draft('later\n').then(() => order.push('launch'));
  await collectGarbage(session, { ...retention, dryRun: true });
  await endSweep().then(() => order.push('sweep'));
  await waiting;
  expect(order).toEqual(['sweep', 'launch']);
});
