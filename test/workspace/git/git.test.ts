import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, expect, test, vi } from 'vitest';
import { changedSince } from '../../../src/workspace/git/since.ts';
import { commitAll, runGit, tempFolder, tempRepository, writeFiles } from '../../support/repository.ts';
import { snapshotOf } from '../support.ts';

afterEach(() => vi.unstubAllEnvs());

/** Puts the real git on PATH behind a line of shell. */
function wrapGit(line) {
  const real = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const folder = tempFolder({ git: `#!/bin/sh\n${line}\nexec "${real}" "$@"\n` });
  chmodSync(join(folder, 'git'), 0o755);
  vi.stubEnv('PATH', folder + delimiter + process.env.PATH);
}

/** It holds no content but that of the files that are checked out. Its remote is gone, so no git can fetch more. */
function partialClone(...flags) {
  const upstream = tempRepository({
    'top.js': 'a\n',
    'src/edited.js': 'old\n',
    'src/same.js': 'b\n',
    'src/dirty.js': 'c\n',
  });
  writeFiles(upstream, { 'src/edited.js': 'new\n', 'top.js': 'd\n' });
  commitAll(upstream);
  runGit(upstream, 'config', 'uploadpack.allowFilter', 'true');
  const clone = tempFolder();
  runGit(clone, 'clone', '--filter=blob:none', ...flags, pathToFileURL(upstream).href, '.');
  runGit(clone, 'remote', 'set-url', 'origin', join(upstream, 'gone'));
  return clone;
}

test('a git that is too old is refused with the version that is needed', async () => {
  wrapGit('case "$*" in *version) echo "git version 2.31.8"; exit;; esac');
  await expect(snapshotOf(tempFolder({ 'a.js': 'a' }))).rejects.toThrow('needs git 2.32 or later, and this is 2.31.8');
});

test('a snapshot is the same under a git whose new repositories use SHA-256', async () => {
  const folder = tempFolder({ 'a.js': 'a' });
  const usual = await snapshotOf(folder);
  wrapGit('export GIT_DEFAULT_HASH=sha256');
  const { ref, snapshot } = await snapshotOf(folder);

  expect(ref).toEqual(usual.ref);
  expect(String(await snapshot.bytes('a.js'))).toBe('a');
});

test('--since works in a partial clone', async () => {
  const clone = partialClone();
  writeFiles(clone, { 'src/dirty.js': 'changed\n', 'src/same.js': 'b\n' });

  expect((await changedSince(join(clone, 'src'), 'HEAD~')).paths).toEqual(['dirty.js', 'edited.js']);
});

test('a migration is told how to get the files that a partial clone lacks', async () => {
  await expect(snapshotOf(partialClone('--sparse'), { committedOnly: true })).rejects.toThrow(
    'sparse-checkout disable',
  );
});

test.runIf(process.getuid?.() === 0)('safe.directory is accepted from the environment, as git accepts it', async () => {
  const repository = tempRepository({ 'a.js': 'a' });
  execFileSync('chown', ['-hRP', '65534', repository]);
  await expect(snapshotOf(repository)).rejects.toThrow('safe.directory');

  vi.stubEnv('GIT_CONFIG_COUNT', '1');
  vi.stubEnv('GIT_CONFIG_KEY_0', 'safe.directory');
  vi.stubEnv('GIT_CONFIG_VALUE_0', repository);
  expect((await snapshotOf(repository)).ref.origin.commit).toHaveLength(40);
});

test('source that a partial clone lacks is marked as such', async () => {
  const { snapshot } = await snapshotOf(partialClone('--sparse'));
  expect(snapshot.file('src/same.js')).toMatchObject({ unreadable: 'not checked out', maybeSource: true });
});
