import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, link, mkdir, open, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import { type Lock, tryLock, waitForLock } from '../../store/lock.ts';
import type { Notify } from './state.ts';

export const CLI_VERSION = '1.7.0';
const CONDA_TIMEOUT_MS = 15 * 60_000;
const SILENCE_TIMEOUT_MS = 30_000;

const checksums: Record<string, string> = {
  darwin_amd64: 'a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c',
  darwin_arm64: '88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda',
  linux_amd64: '8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed',
  linux_arm64: 'f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3',
};

interface Release {
  url: string;
  archive: string;
  /** Where none is pinned, the release's own list of checksums is used. */
  sha256: string | undefined;
}

interface Sources {
  /** The path of micromamba, mamba or conda. */
  conda: string | undefined;
  release?: Release;
}

const run = promisify(execFile);

/** Puts the pinned Temporal CLI at `target`, whole or not at all, and once however many processes ask. */
export async function installTemporal(target: string, sources: Sources, notify: Notify): Promise<void> {
  const draft = join(dirname(target), 'draft');
  let lock: Lock | undefined;
  try {
    lock = await lockForInstalling(join(dirname(target), 'install.lock'), notify);
    if (existsSync(target)) return;
    const binary = await obtain(draft, sources, notify);
    await open(binary, 'r')
      .then((file) => file.sync().finally(() => file.close()))
      .catch(() => {}); // Windows flushes only files that are open for writing.
    await rename(binary, target);
    notify(`Installed the Temporal CLI as ${target}`);
  } catch (error) {
    throw new UsageError(
      `Could not install the Temporal CLI ${CLI_VERSION}: ${reasonOf(error)}\n` +
        'Install it yourself (`brew install temporal`, or see https://docs.temporal.io/cli), ' +
        'then put it on PATH or name it in MUSTER_TEMPORAL_BIN.',
    );
  } finally {
    if (lock) await rm(draft, { recursive: true, force: true }).finally(lock.release);
  }
}

export function executableName(name: string): string {
  return process.platform === 'win32' ? `${name}.exe` : name;
}

async function lockForInstalling(path: string, notify: Notify): Promise<Lock> {
  const lock = await tryLock(path);
  if (!lock) notify('Waiting for another process that is installing the Temporal CLI...');
  return lock ?? waitForLock(path);
}

async function obtain(draft: string, { conda, release = officialRelease() }: Sources, notify: Notify): Promise<string> {
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft);
  if (conda) {
    notify(`Installing the Temporal CLI ${CLI_VERSION} from conda-forge. This happens once...`);
    try {
      return await fromConda(draft, conda);
    } catch (error) {
      notify(`conda-forge did not give it: ${reasonOf(error)}`);
    }
  }
  notify(`Downloading the Temporal CLI ${CLI_VERSION} from ${release.url}. This happens once...`);
  return fromRelease(draft, release, notify);
}

async function fromConda(draft: string, conda: string): Promise<string> {
  const prefix = join(draft, 'conda');
  const create = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  await run(conda, [...create, `temporalio-cli=${CLI_VERSION}`], { cwd: draft, timeout: CONDA_TIMEOUT_MS });
  const folder = process.platform === 'win32' ? 'Library/bin' : 'bin';
  // The binary is static, so it is all that we keep.
  const installed = await realpath(join(prefix, folder, executableName('temporal')));
  const binary = join(draft, 'binary');
  await link(installed, binary).catch(() => copyFile(installed, binary));
  return binary;
}

async function fromRelease(draft: string, release: Release, notify: Notify): Promise<string> {
  const expected = release.sha256 ?? (await listedChecksum(release));
  const archive = await download(`${release.url}/${release.archive}`, notify);
  const actual = createHash('sha256').update(archive).digest('hex');
  if (actual !== expected) throw new Error(`${release.archive} has the checksum ${actual}, not ${expected}.`);
  await writeFile(join(draft, release.archive), archive);
  await run('tar', ['-xzf', release.archive, executableName('temporal')], { cwd: draft });
  return join(draft, executableName('temporal'));
}

function officialRelease(): Release {
  const system = process.platform === 'win32' ? 'windows' : process.platform;
  const platform = `${system}_${process.arch === 'x64' ? 'amd64' : process.arch}`;
  return {
    url: `https://github.com/temporalio/cli/releases/download/v${CLI_VERSION}`,
    archive: `temporal_cli_${CLI_VERSION}_${platform}.tar.gz`,
    sha256: checksums[platform],
  };
}

async function listedChecksum({ url, archive }: Release): Promise<string> {
  const lines = (await download(`${url}/checksums.txt`, () => {})).toString().split('\n');
  const checksum = lines.map((line) => line.trim().split(/\s+/)).find(([, name]) => name === archive)?.[0];
  if (!checksum) throw new Error(`The release has no ${archive}.`);
  return checksum;
}

async function download(url: string, notify: Notify): Promise<Buffer> {
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: SILENCE_TIMEOUT_MS, bodyTimeout: SILENCE_TIMEOUT_MS });
  try {
    const response = await fetch(url, { dispatcher });
    if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}.`);
    const totalBytes = Number(response.headers.get('content-length')) || Number.POSITIVE_INFINITY;
    const quarters = (bytes: number) => Math.floor((4 * bytes) / totalBytes);
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of response.body) {
      const before = quarters(bytes);
      chunks.push(chunk);
      bytes += chunk.length;
      if (quarters(bytes) > before) notify(`  ${25 * quarters(bytes)}% of ${Math.ceil(totalBytes / 1e6)} MB`);
    }
    return Buffer.concat(chunks);
  } finally {
    await dispatcher.destroy();
  }
}

/** A failed fetch says why in its cause, and a failed command on its last line. */
function reasonOf(error: unknown): string {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return messageOf(cause).trim().split('\n').at(-1) || messageOf(error);
}
