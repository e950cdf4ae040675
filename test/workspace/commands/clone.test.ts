import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { locateTarget } from '../../../src/workspace/git/target.ts';
import { absentSubmodules } from '../../../src/workspace/snapshot/submodules.ts';
import { commitAll, runGit, tempFolder, tempRepository, writeFiles } from '../../support/repository.ts';
import { snapshotOf, storageAt } from '../support.ts';
import { runnerAtHead, runnerOf } from './support.ts';

const CLEAN = 'git diff-index --exit-code HEAD && git diff --exit-code && git status --porcelain';

function submodule(repository, ...args) {
  runGit(repository, '-c', 'protocol.file.allow=always', 'submodule', '--quiet', ...args);
}

describe.each([true, false])('with sandbox %s', (sandbox) => {
  test('HEAD and the index are the files under test, whatever the last command did to them', async () => {
    const files = { a: 'a\n', b: 'b\n', '.gitignore': 'node_modules\n' };
    const setup = 'git config core.hooksPath .hooks && mkdir node_modules';
    const { run, draft, applied } = await runnerOf(files, { sandbox, setup });
    const moved = await applied(draft.move('a', null));
    const { changes } = await applied((await applied(moved.write('a/inner', 'new\n'))).write('b', 'B\n'));
    const show = `${CLEAN} && git ls-files && git show HEAD:b && git config core.hooksPath && git remote`;
    expect((await run(show, { changes })).output).toBe('.gitignore\na/inner\nb\nB\n.hooks\n');
    const commit =
      'git rm -q b && git -c user.name=t -c user.email=t@example.com commit -qm x && git config core.bare true';
    expect(await run(commit, { changes })).toMatchObject({ status: 'passed' });
    expect((await run(show)).output).toBe('.gitignore\na\nb\nb\n.hooks\n');
    expect((await run('echo c > b; git status --porcelain')).output).toBe(' M b\n');
  });

  test('submodules are at their pinned commits, or empty', async () => {
    const inner = tempRepository({ 'i.txt': 'inner\n' });
    const library = tempRepository({ 'l.txt': 'pinned\n' });
    submodule(library, 'add', inner, 'deep');
    commitAll(library);
    const repository = tempRepository({ 'app/a': 'a\n', '.gitattributes': '*.txt eol=crlf\n' });
    submodule(repository, 'add', library, 'app/lib');
    submodule(repository, 'add', inner, 'app/absent');
    commitAll(repository);
    submodule(repository, 'update', '--init', '--recursive');
    submodule(repository, 'deinit', '--force', 'app/absent');
    writeFiles(repository, { 'app/lib/l.txt': 'later\n' });
    commitAll(join(repository, 'app/lib'));

    const app = join(repository, 'app');
    const { run, ref, paths } = await runnerAtHead(app, { sandbox });
    expect([ref.tree, paths]).toEqual([runGit(repository, 'rev-parse', 'HEAD:app'), ['a', 'absent', 'lib']]);
    expect(await absentSubmodules(await locateTarget(app))).toEqual(['absent']);
    expect((await run('echo x > lib/l.txt; touch lib/new; rm -r lib/deep', { capture: true })).changes).toEqual({});
    const show = `cat lib/l.txt lib/deep/i.txt && ls -A absent && ${CLEAN} && git ls-files && git -C lib/deep ls-files`;
    expect((await run(show)).output).toBe('pinned\ninner\na\nabsent\nlib\ni.txt\n');
    expect((await run('wc -c < lib/l.txt')).output.trim()).toBe('7');
  });
});

test("an audit's snapshot of the same tree has no submodule's files, and a migration's survives its cache", async () => {
  const repository = tempRepository({ a: '' });
  submodule(repository, 'add', tempRepository({ 'l.txt': 'library\n' }), 'lib');
  commitAll(repository);
  const storage = storageAt();
  expect((await snapshotOf(repository, {}, storage)).ref).not.toHaveProperty('clone');
  const { run } = await runnerAtHead(repository, { setup: 'git submodule update --init --recursive' }, storage);
  expect((await run('cat lib/l.txt')).output).toBe('library\n');
  rmSync(join(storage.home, 'snapshots'), { recursive: true });
  expect((await run('git -C lib show HEAD:l.txt')).output).toBe('library\n');
});

test('files are converted as by checkout and by add, under the rules of the folders above too', async () => {
  const repository = tempRepository({ 'pkg/app/legacy.auto': 'old\r\n' });
  writeFiles(repository, {
    '.gitattributes': 'pkg/app/*.bat eol=crlf\n*.auto text=auto\n',
    'pkg/.gitignore': '*.log\n',
    'pkg/app/.gitattributes': '*.c ident\n*.ps1 text working-tree-encoding=UTF-16LE\n',
    'pkg/app/a.bat': 'a\r\n',
    'pkg/app/same.bat': 's\r\n',
    'pkg/app/a.c': '$Id$\n',
    'pkg/app/a.ps1': Buffer.from('é\n', 'utf16le'),
  });
  commitAll(repository);
  const { run, draftWith } = await runnerAtHead(join(repository, 'pkg/app'));
  const hex = async (path, changes = {}) => (await run(`od -An -tx1 ${path}`, { changes })).output.trim();
  expect([await hex('a.bat'), await hex('a.ps1')]).toEqual(['61 0d 0a', 'e9 00 0a 00']);
  const id = runGit(repository, 'rev-parse', 'HEAD:pkg/app/a.c');
  expect((await run(`cat a.c; ${CLEAN}; git rev-parse --show-prefix`)).output).toBe(`$Id: ${id} $\npkg/app/\n`);

  const { changes } = await run(
    `printf 'b\\r\\n' | tee -a a.bat legacy.auto new.auto x.log; echo b >> a.c; printf 'b\\0' >> a.ps1; mv same.bat moved.bat`,
    { capture: true },
  );
  const draft = await draftWith(changes);
  const texts = Object.entries(changes).map(async ([path, is]) => [path, is && String(await draft.bytes(path))]);
  expect(Object.fromEntries(await Promise.all(texts))).toEqual({
    'a.bat': 'a\nb\n',
    'a.c': '$Id$\nb\n',
    'a.ps1': 'é\nb',
    'legacy.auto': 'old\r\nb\r\n',
    'moved.bat': 's\n',
    'new.auto': 'b\n',
    'same.bat': null,
  });
  expect(changes['moved.bat'].from).toBe('same.bat');
  expect(await hex('a.bat', changes)).toBe('61 0d 0a 62 0d 0a');
  const unruled = await (await draftWith({})).write('.gitattributes', '*.bat -text\n');
  expect([await hex('a.bat', unruled.changes), await hex('a.bat')]).toEqual(['61 0a', '61 0d 0a']);
  await expect(run('printf x > a.ps1', { capture: true })).rejects.toThrow(/cannot store.*a\.ps1/s);
});

test("no filter or hook runs, from the user's settings or from a command's", async () => {
  const marks = tempFolder();
  const mark = `touch ${marks}/ran; cat`;
  const home = tempFolder({ '.gitconfig': `[filter "x"]\nclean = "${mark}"\nsmudge = "${mark}"\n` });
  const repository = tempRepository({ a: 'a\n', '.gitattributes': '* filter=x\n' });
  vi.stubEnv('HOME', home);
  const { run } = await runnerAtHead(repository, { sandbox: false }).finally(() => vi.unstubAllEnvs());
  const spoil = `git config filter.x.clean '${mark}'; git config core.fsmonitor '${mark}'; rm .git/info/attributes`;
  const { changes } = await run(`echo b > a; git add a; ${spoil}`, { capture: true });
  expect((await run('cat a', { changes })).output).toBe('b\n');
  expect(readdirSync(marks)).toEqual([]);
});

test.runIf(process.platform === 'linux')('the objects that a command borrows are read-only', async () => {
  const { run, snapshot } = await runnerOf({ a: '' });
  const { output } = await run('while read -r folder; do touch "$folder/x"; done < .git/objects/info/alternates');
  expect(output.match(/Read-only/g)).toHaveLength(2);
  expect(existsSync(join(snapshot.gitDir, 'objects/x'))).toBe(false);
});

test("a changed file's content is read once, however many commands see it", async () => {
  const { run, draft, applied, store } = await runnerOf({ a: '', b: '' }, { concurrency: 1 });
  const first = await applied(draft.write('a', 'A\n'));
  const second = await applied(first.write('b', 'B\n'));
  const get = vi.spyOn(store, 'get');
  for (const { changes } of [first, second, draft]) await run('true', { changes });
  expect((await run('cat a b', { changes: second.changes })).output).toBe('A\nB\n');
  expect(get.mock.calls.filter(([key]) => key.startsWith('artifacts/'))).toHaveLength(2);
});

test('a file that becomes a folder is captured, also in a snapshot with no files', async () => {
  const { changes } = await (await runnerOf({ a: 'a' })).run('rm a; mkdir a; echo b > a/b; ln -s b a/c', {
    capture: true,
  });
  expect(changes).toMatchObject({ a: null, 'a/b': { mode: '100644' }, 'a/c': { mode: '120000' } });
  const empty = await runnerOf({});
  expect(Object.keys((await empty.run('touch a', { capture: true })).changes)).toEqual(['a']);
});
