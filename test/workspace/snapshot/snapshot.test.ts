import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { UsageError } from '../../../src/contracts/errors.ts';
import { artifactKey, sha256 } from '../../../src/store/artifacts.ts';
import { DamagedError } from '../../../src/store/store.ts';
import { git } from '../../../src/workspace/git/git.ts';
import { openSnapshot, readListing } from '../../../src/workspace/snapshot/open.ts';
import { takeSnapshot } from '../../../src/workspace/snapshot/take.ts';
import { initRepository, runGit, tempFolder, tempRepository, writeFiles } from '../../support/repository.ts';
import { snapshotOf, storageAt } from '../support.ts';

afterEach(() => vi.unstubAllEnvs());

describe('what is taken', () => {
  test('a repository as it is on disk, without ignored and deleted files, and frozen', async () => {
    const folder = tempRepository({ '.gitignore': '*.log\n', 'a.js': 'old\n', 'gone.js': 'x' });
    writeFiles(folder, { 'a.js': 'new\n', 'b.js': 'untracked', 'debug.log': 'x' });
    rmSync(join(folder, 'gone.js'));
    const index = readFileSync(join(folder, '.git/index'));
    const { snapshot, paths, ref } = await snapshotOf(folder);
    writeFiles(folder, { 'a.js': 'later\n' });
    expect(paths).toEqual(['.gitignore', 'a.js', 'b.js']);
    expect((await snapshot.read('a.js')).lines).toEqual(['new']);
    expect(ref.origin).toEqual({
      path: folder,
      repository: folder,
      prefix: '',
      commit: runGit(folder, 'rev-parse', 'HEAD'),
    });
    expect(readFileSync(join(folder, '.git/index'))).toEqual(index);
  });

  test.each([false, true])('a subfolder and a single file, with committedOnly %s', async (committedOnly) => {
    const folder = tempRepository({ 'top.js': '', 'app [1]/a.js': 'a', 'app [1]/lib/b.js': 'b' });
    const sub = await snapshotOf(join(folder, 'app [1]'), { committedOnly });
    const one = await snapshotOf(join(folder, 'app [1]/a.js'), { committedOnly });
    expect([sub.paths, sub.ref.origin.prefix]).toEqual([['a.js', 'lib/b.js'], 'app [1]/']);
    expect([one.paths, one.ref.origin.prefix]).toEqual([['a.js'], 'app [1]/']);
  });

  test("committedOnly gives HEAD's own tree, with modes, links and submodules", async () => {
    const folder = tempFolder({ 'run.sh': 'echo\n', 'big.bin': randomBytes(3_000_000) });
    chmodSync(join(folder, 'run.sh'), 0o755);
    symlinkSync('run.sh', join(folder, 'link'));
    initRepository(folder);
    runGit(folder, 'update-index', '--add', '--cacheinfo', `160000,${'a'.repeat(40)},module`);
    runGit(folder, 'commit', '-m', 'Add a submodule');
    writeFiles(folder, { 'run.sh': 'dirty\n', 'new.js': '' });
    const { ref, reasons } = await snapshotOf(folder, { committedOnly: true });
    expect(ref.tree).toBe(runGit(folder, 'rev-parse', 'HEAD^{tree}'));
    expect(reasons).toEqual({
      'big.bin': 'too large (over 2 MB)',
      link: 'symbolic link',
      module: 'submodule',
      'run.sh': 'text',
    });
    expect((await snapshotOf(folder)).reasons.module).toBe('submodule');
  });

  test.each([
    ['plain folder', tempFolder],
    ['repository', tempRepository],
  ])("a %s's dependencies, nested repositories and Muster's home are one entry each", async (_, make) => {
    const folder = make({ 'a.js': 'a' });
    writeFiles(folder, { 'web/b.js': 'b', 'web/node_modules/x/i.js': 'x', 'inner/c.js': 'c', 'state [é]/old': 'x' });
    initRepository(join(folder, 'inner'));
    const { reasons } = await snapshotOf(folder, {}, storageAt(join(folder, 'state [é]')));
    expect(reasons).toEqual({
      'a.js': 'text',
      inner: 'nested repository',
      'state [é]': "Muster's own state",
      'web/b.js': 'text',
      'web/node_modules': 'installed dependencies',
    });
  });

  test('an ignored folder is left out, unless it is the one named', async () => {
    const folder = tempRepository({ '.gitignore': 'node_modules\n', 'node_modules/x/i.js': 'x' });
    expect((await snapshotOf(folder)).paths).toEqual(['.gitignore']);
    expect((await snapshotOf(join(folder, 'node_modules/x'))).paths).toEqual(['i.js']);
  });

  test('an empty folder, and a repository with no commit', async () => {
    const folder = tempFolder();
    expect((await snapshotOf(folder)).paths).toEqual([]);
    runGit(folder, 'init');
    writeFiles(folder, { 'a.js': '' });
    const { paths, ref } = await snapshotOf(folder);
    expect([paths, ref.origin.commit]).toEqual([['a.js'], null]);
    await expect(snapshotOf(folder, { committedOnly: true })).rejects.toThrow(/has no commit yet/);
  });

  test('files outside a sparse checkout are read from git', async () => {
    const folder = tempRepository({ 'in/a.js': 'a', 'out/b.js': 'b' });
    runGit(folder, 'sparse-checkout', 'set', 'in');
    const { reasons, snapshot } = await snapshotOf(folder);
    expect(reasons).toEqual({ 'in/a.js': 'text', 'out/b.js': 'text' });
    expect(String(await snapshot.bytes('out/b.js'))).toBe('b');
  });

  test('awkward names', async () => {
    const names = ['$(x).js', '-rf', ':(top)a', 'back\\slash', 'new\nline', 'say "hi".js', 'é x.ts'];
    const folder = tempRepository(Object.fromEntries(names.map((name) => [name, name])));
    const { snapshot, paths, ref } = await snapshotOf(folder);
    expect(paths).toEqual(names);
    expect(ref.tree).toBe(runGit(folder, 'rev-parse', 'HEAD^{tree}'));
    expect((await Promise.all(names.map(snapshot.bytes))).map(String)).toEqual(names);
  });

  test.runIf(process.platform === 'linux')('a name that is not UTF-8, and a pipe', async () => {
    const folder = tempFolder();
    writeFileSync(Buffer.from(`${folder}/caf\xe9.js`, 'latin1'), 'x');
    execFileSync('mkfifo', [join(folder, 'pipe')]);
    expect((await snapshotOf(folder)).reasons).toEqual({
      'caf%E9.js': 'name is not UTF-8',
      pipe: 'not a regular file',
    });
  });

  test.skipIf(process.getuid?.() === 0)('a file without read permission', async () => {
    const folder = tempFolder({ 'a.js': 'a' });
    chmodSync(join(folder, 'a.js'), 0);
    expect((await snapshotOf(folder)).reasons).toEqual({ 'a.js': 'no permission to read it' });
  });

  test('a tracked folder that became a link is not followed', async () => {
    const folder = tempRepository({ 'lib/a.js': 'inside' });
    rmSync(join(folder, 'lib'), { recursive: true });
    symlinkSync(tempFolder({ 'a.js': 'outside', 'node_modules/x.js': '' }), join(folder, 'lib'));
    const { reasons, snapshot } = await snapshotOf(folder);
    expect(reasons).toEqual({ lib: 'symbolic link' });
    for (const path of ['lib', 'lib/a.js', '../a.js', '.git/config'])
      await expect(snapshot.read(path)).rejects.toThrow(path);
  });

  test('each file is classified, and its lines are those of its view', async () => {
    const cases = {
      'a.png': [Buffer.from([0x89, 0x50, 0, 0, 1, 2, 0, 0]), 'binary'],
      'model.bin': ['version https://git-lfs.github.com/spec/v1\noid sha256:1\n', 'Git LFS pointer'],
      'one.json': ['x'.repeat(1_000_000), 'text'],
      'vendor/x.go': ['package x\n', 'vendored'],
      'yarn.lock': ['x\n', 'lock file'],
      'bundle.js': ['a=1;'.repeat(1000), 'minified'],
      'api.go': ['// Code generated by protoc. DO NOT EDIT.\n', 'generated'],
      'gen.go': ['print("// Code generated by us. DO NOT EDIT.")\n', 'text'],
      'empty.js': ['', 'text'],
      'mixed.js': ['a\r\nb\n\nc', 'text'],
      'wide.ps1': [Buffer.from('\uFEFFa\r\nb\r\n', 'utf16le'), 'text'],
    };
    const column = (index) => Object.fromEntries(Object.entries(cases).map(([path, row]) => [path, row[index]]));
    const { snapshot, reasons } = await snapshotOf(tempFolder(column(0)));
    expect(reasons).toEqual(column(1));
    for (const file of snapshot.files.filter(({ unreadable }) => !unreadable)) {
      expect((await snapshot.read(file.path)).lines).toHaveLength(file.lines);
    }
  });
});

describe("the user's git", () => {
  test('hooks, filters and inherited variables have no effect, while the global ignore file has', async () => {
    const folder = tempRepository({ '.gitattributes': '*.js text filter=mark diff=mark\n', 'a.js': 'a\n' });
    const outside = tempFolder({ ignore: '*.bak\n' });
    const mark = `touch ${outside}/ran; cat`;
    writeFiles(outside, {
      '.gitconfig': `[core]\nexcludesFile=${outside}/ignore\nautocrlf=true\n[diff]\nexternal="${mark}"\n`,
    });
    writeFiles(folder, { 'a.js': 'b\r\n', 'a.bak': '' });
    for (const key of ['core.fsmonitor', 'filter.mark.clean', 'diff.mark.textconv'])
      runGit(folder, 'config', key, mark);
    runGit(folder, 'config', 'filter.mark.required', 'true');
    vi.stubEnv('GIT_CONFIG_GLOBAL', join(outside, '.gitconfig'));
    vi.stubEnv('GIT_DIR', join(outside, 'elsewhere'));
    vi.stubEnv('GIT_INDEX_FILE', join(outside, 'index'));
    const { snapshot, paths } = await snapshotOf(folder);
    expect(paths).toEqual(['.gitattributes', 'a.js']);
    expect(String(await snapshot.bytes('a.js'))).toBe('b\r\n');
    expect(String(await git(['diff', 'HEAD'], { cwd: folder }))).toContain('+b');
    expect(existsSync(join(outside, 'ran'))).toBe(false);
  });

  test('a missing git, a distrusted repository and a wrong path are usage errors', async () => {
    const folder = tempRepository({ a: '' });
    const distrusted = git(['status'], {
      cwd: folder,
      env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: '1', GIT_CONFIG_GLOBAL: '', GIT_CONFIG_NOSYSTEM: '1' },
    });
    await expect(distrusted).rejects.toThrow(/another user owns it.*safe\.directory/);
    await expect(snapshotOf(join(folder, 'nope'))).rejects.toThrow(UsageError);
    await expect(snapshotOf(join(folder, '.git'))).rejects.toThrow(/not a checkout/);
    vi.stubEnv('PATH', tempFolder());
    await expect(snapshotOf(folder)).rejects.toThrow(/needs git/);
  });
});

describe('the store and the cache', () => {
  test('the same content gives the same artifacts, also when taken at once', async () => {
    const files = { 'a.js': 'a', 'a/b.js': 'b', 'c.js': 'a' };
    const storage = storageAt();
    const folders = [tempFolder(files), tempRepository(files), tempFolder(files)];
    const refs = await Promise.all(folders.map((folder) => takeSnapshot(storage, folder)));
    expect(new Set(refs.map(({ origin, ...rest }) => JSON.stringify(rest))).size).toBe(1);
  });

  test('an edit stores a small part of the pack again, and the earlier cache goes, though it can still be read', async () => {
    const textOf = (n) => Array.from({ length: 500 }, (_, line) => sha256(`${n} ${line}`)).join('\n');
    const folder = tempFolder(Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`${n}.txt`, textOf(n)])));
    const { storage, ref, snapshot } = await snapshotOf(folder);
    writeFiles(folder, { '150.txt': `edited\n${textOf(150)}` });

    const next = await takeSnapshot(storage, folder);

    expect(ref.pack.length).toBeGreaterThan(20);
    expect(next.pack.filter((part) => !ref.pack.includes(part)).length).toBeLessThanOrEqual(3);
    expect(readdirSync(join(storage.home, 'snapshots'))).toEqual([expect.stringContaining(next.tree)]);
    expect(String(await snapshot.bytes('150.txt'))).toBe(textOf(150));
  });

  test('another machine opens a pack of several parts from the store alone', async () => {
    const files = Object.fromEntries(
      Array.from({ length: 17 }, (_, index) => [`${index}.bin`, randomBytes(2_000_000)]),
    );
    const storage = storageAt();
    const ref = await takeSnapshot(storage, tempFolder(files));
    expect(ref.pack.length).toBeGreaterThan(1);
    const snapshot = await openSnapshot({ home: tempFolder(), store: storage.store }, ref);
    expect((await snapshot.bytes('9.bin')).equals(files['9.bin'])).toBe(true);
    expect(snapshot.files).toEqual(await readListing(storage.store, ref));
    await snapshot.close();
  });

  test('a cache that was emptied is rebuilt; a damaged store is named', async () => {
    const folder = tempRepository({ 'a.js': 'a' });
    const { storage, ref, snapshot } = await snapshotOf(folder);
    rmSync(join(snapshot.gitDir, 'objects/pack'), { recursive: true });
    expect((await snapshot.read('a.js')).lines).toEqual(['a']);
    rmSync(snapshot.gitDir, { recursive: true });
    await storage.store.put(artifactKey(ref.pack[0]), 'damaged');
    await expect(openSnapshot(storage, ref)).rejects.toThrow(DamagedError);
  });

  test('many reads at once each get their own bytes, and an idle reader does not hold the process', async () => {
    const files = Object.fromEntries(
      Array.from({ length: 300 }, (_, index) => [`${index}.txt`, `${index}\n`.repeat(index * 9)]),
    );
    const { snapshot, paths } = await snapshotOf(tempFolder(files));
    const held = () => process.getActiveResourcesInfo().filter((kind) => /Process|Pipe/.test(kind)).length;
    // Lets the handles of the git commands that have ended close.
    await setImmediate().then(() => setImmediate());
    const before = held();
    expect((await Promise.all(paths.map(snapshot.bytes))).map(String)).toEqual(paths.map((path) => files[path]));
    expect(held()).toBeLessThanOrEqual(before);
  });
});
