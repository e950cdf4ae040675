import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { packageRoot } from '../../src/contracts/package.ts';
import { stopEmbedded } from '../../src/runtime/temporal/embedded.ts';
import { startScriptedModel } from '../../src/testing/scripted-model.ts';
import { sharedFolder, tempFolder } from './repository.ts';

/**
 * Drives the built command. The tests of a file share one home, and so one Temporal server. Each test has a store and
 * a model of its own, so none can reuse another's calls.
 */
export function useMuster() {
  let home = { path: '', remove() {} };
  beforeAll(() => {
    home = sharedFolder();
  });
  afterAll(async () => {
    await stopEmbedded(home.path);
    home.remove();
  });

  return async function setUp(script?, extraEnv = {}) {
    const model = script && (await startScriptedModel(script));
    if (model) onTestFinished(() => model.close());
    const env = {
      ...process.env,
      MUSTER_HOME: home.path,
      MUSTER_STORE: tempFolder(),
      ...(model && { OPENAI_BASE_URL: model.url, MUSTER_MODEL: 'scripted' }),
      ...extraEnv,
    };
    const start = (...args) => startProgram('dist/src/cli/main.js', args, env);
    return { env, model, start, muster: (...args) => start(...args).ended };
  };
}

/** `ended` gives the exit status and the output, and as `json` the parsed standard output. */
export function startProgram(program, args, env) {
  const child = spawn(process.execPath, [resolve(packageRoot, program), ...args], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const ended = new Promise((resolve) => child.on('close', resolve)).then((code) =>
    Object.defineProperty({ code, ...output }, 'json', {
      get() {
        if (output.stdout === '') throw new Error(`No output, and exit status ${code}: ${output.stderr}`);
        return JSON.parse(output.stdout);
      },
    }),
  );
  return { child, output, ended, kill: (signal = 'SIGKILL') => child.kill(signal) && ended };
}

export async function until(isMet) {
  for (const deadline = Date.now() + 90_000; !(await isMet()); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`Never came true: ${isMet}`);
  }
}

/** For a script: holds a request open until its client goes away. */
export function hang(request) {
  return new Promise((resolve) => request.signal.addEventListener('abort', () => resolve({ cut: true })));
}

export function call(name, args = {}) {
  return { calls: [{ name, arguments: args }] };
}
