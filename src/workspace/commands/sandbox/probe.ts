// Whether the sandbox works on this machine, and the toolchains in it.
import { existsSync, realpathSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { CommandResult } from '../../../contracts/changes.ts';
import { commandEnvironment } from '../environment.ts';
import { NEEDS_WSL, runShell } from '../shell.ts';
import { bubblewrapRemedy } from './remedy.ts';
import { hostProgram, type Sandbox, sandboxFor } from './sandbox.ts';

const PROBE_TIMEOUT_MS = 20_000;
const MAX_CAUSE_CHARS = 400;
/** Node reads OpenSSL's settings only when it runs a program, and not for `--version`. */
const TOOLCHAIN_PROBES = {
  node: '-e 0',
  python3: '-c pass',
  go: 'version',
  cargo: '--version',
  java: '-version',
  ruby: '-e 0',
  git: 'version',
};
const WITHOUT = 'Or pass --no-sandbox to let code that a model wrote run with your own rights.';

/** Runs a command in the platform's sandbox, since one that is installed may still be forbidden to work. */
export async function findSandbox(): Promise<{ name: string } | { problem: string }> {
  if (process.platform === 'win32') return { problem: NEEDS_WSL };
  if (process.platform !== 'linux' && process.platform !== 'darwin') {
    return { problem: `Muster has no sandbox for ${process.platform}. Run it on Linux, macOS or WSL 2. ${WITHOUT}` };
  }
  const sandbox = sandboxFor(commandEnvironment(undefined), []);
  const { name } = sandbox;
  const { status, output } = await probe('true', sandbox);
  if (status === 'passed') return { name };
  const isLinux = process.platform === 'linux';
  if (status === 'not_run') {
    const install = isLinux ? ', as with `sudo apt-get install bubblewrap`' : '';
    return {
      problem: `The sandbox needs ${name}, which is not on the PATH. Install that package${install}. ${WITHOUT}`,
    };
  }
  const remedy = isLinux
    ? bubblewrapRemedy(realpathSync(hostProgram('bwrap')), process.env)
    : 'Run Muster outside any other sandbox.';
  return { problem: `The sandbox (${name}) does not work here: ${causeIn(output)}.\n${remedy}\n${WITHOUT}` };
}

/** Starts each toolchain of this machine in the sandbox. One that fails outside it too is not the sandbox's concern. */
export async function probeToolchains(): Promise<{ program: string; failure?: string }[]> {
  const sandbox = sandboxFor(commandEnvironment(undefined), []);
  const installed = Object.entries(TOOLCHAIN_PROBES).filter(([program]) => existsSync(hostProgram(program)));
  const results = installed.map(async ([program, args]) => {
    const { status, output } = await probe(`${program} ${args}`, sandbox);
    if (status === 'passed') return [{ program }];
    return (await probe(`${program} ${args}`)).status === 'passed' ? [{ program, failure: causeIn(output) }] : [];
  });
  return (await Promise.all(results)).flat();
}

async function probe(command: string, sandbox?: Sandbox): Promise<CommandResult> {
  const tree = await realpath(await mkdtemp(join(tmpdir(), 'muster-sandbox-')));
  try {
    const wrapper = sandbox?.wrap({ tree, scratch: tree, mountPoint: tree, mounts: [] });
    const env = { ...commandEnvironment(undefined), TMPDIR: tree };
    const { signal } = new AbortController();
    return await runShell(command, { cwd: tree, env, timeoutMs: PROBE_TIMEOUT_MS, signal, wrapper });
  } finally {
    await rm(tree, { recursive: true, force: true });
  }
}

/** Node names the file that it could not read only in its second line. */
function causeIn(output: string): string {
  const lines = output.trim().split('\n', 2);
  return lines.join(' ').slice(0, MAX_CAUSE_CHARS).replace(/\.$/, '') || 'it did not answer';
}
