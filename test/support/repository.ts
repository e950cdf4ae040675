import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

export type Files = Record<string, string | Uint8Array>;

/** A folder that is removed when the current test ends. Call it in a test or in `beforeEach`. */
export function tempFolder(files: Files = {}): string {
  const { path } = sharedFolder(files);
  // A detached host may still be writing its last files. Unlike `rmSync`, this lists the folder again for each try.
  onTestFinished(() => rm(path, { recursive: true, force: true, maxRetries: 10 }));
  return path;
}

/** A folder for `beforeAll`, which its owner removes. */
export function sharedFolder(files: Files = {}) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'muster-test-')));
  writeFiles(path, files);
  return { path, remove: () => rmSync(path, { recursive: true, force: true, maxRetries: 3 }) };
}

/** A git repository with `files` committed on `main`, removed when the current test ends. */
export function tempRepository(files: Files = {}): string {
  return initRepository(tempFolder(files));
}

export function initRepository(folder: string): string {
  runGit(folder, 'init', '--quiet', '--initial-branch=main');
  commitAll(folder);
  return folder;
}

export function writeFiles(folder: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** Returns the new commit's id. */
export function commitAll(repository: string, message = 'Change files'): string {
  runGit(repository, 'add', '--all');
  runGit(repository, 'commit', '--quiet', '--allow-empty', '--message', message);
  return runGit(repository, 'rev-parse', 'HEAD');
}

/** Runs git without this machine's configuration, and returns its trimmed output. */
export function runGit(folder: string, ...args: string[]): string {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', [...identity, ...args], { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}
