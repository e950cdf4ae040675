// Runs that a release left unfinished, with Temporal's own database, must finish under today's code.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { files, script } from '../../scripts/lib/fixtures/sets/basics.mjs';
import { packageRoot } from '../../src/contracts/package.ts';
import { stopEmbedded } from '../../src/runtime/temporal/embedded.ts';
import { startScriptedModel } from '../../src/testing/scripted-model.ts';
import { startProgram } from '../support/muster.ts';
import { runGit, tempFolder, tempRepository } from '../support/repository.ts';

/** Add each release's commit. The clone must have it, so a shallow one needs `git fetch --unshallow`. */
const RELEASES = ['e623e3a'];

/** Installs and builds a commit as a user would, with the dependencies that it had. */
function buildRelease(commit) {
  const folder = tempFolder();
  runGit(folder, 'clone', '--quiet', '--no-checkout', packageRoot, '.');
  runGit(folder, 'checkout', '--quiet', commit);
  execFileSync(process.execPath, ['scripts/start.mjs', '--version'], { cwd: folder, stdio: 'pipe' });
  return folder;
}

test.each(RELEASES)('what %s left paused or waiting finishes today, and nothing is done twice', async (commit) => {
  const model = await startScriptedModel(script);
  const env = { ...process.env, MUSTER_HOME: tempFolder(), OPENAI_BASE_URL: model.url, MUSTER_MODEL: 'scripted' };
  onTestFinished(() => Promise.all([model.close(), stopEmbedded(env.MUSTER_HOME)]));
  const commandOf =
    (root) =>
    async (...args) =>
      (await startProgram(join(root, 'dist/src/cli/main.js'), [...args, '--json'], env).ended).json;
  const [released, today] = [commandOf(buildRelease(commit)), commandOf(packageRoot)];
  const project = tempRepository(files);
  const own = (name) => join(project, name);
  const audit = [
    'audit',
    project,
    '--playbook',
    own('audit.yaml'),
    '--unit-files',
    '1',
    '--concurrency',
    '1',
    '--fresh',
  ];

  const whole = await released(...audit, '--id', 'whole');
  const paused = await released(...audit, '--id', 'audit', '--budget-tokens', '9000');
  const migration = await released(
    'migrate',
    project,
    '--id',
    'migration',
    '--playbook',
    own('migration.yaml'),
    '--no-sandbox',
  );
  const workflow = await released('run', own('workflow.ts'), project, '--id', 'workflow', '--tools', own('tools.ts'));
  expect([paused, migration, workflow].map(({ status }) => status)).toEqual(['paused', 'waiting', 'waiting']);
  expect(paused.usage.calls).toBeGreaterThan(0);
  expect(await released('down')).toMatchObject({ serverStopped: true });
  const callsBefore = model.requests.length;

  const resumed = await today('resume', 'audit', '--budget-tokens', '1m');
  expect(resumed).toMatchObject({ status: 'complete', findings: whole.findings.map(({ id }) => ({ id })) });
  expect(resumed.usage.calls).toBe(whole.usage.calls);

  const approve = ({ run, actions: [{ id, digest }] }) => today('approve', run, id, '--digest', digest);
  expect(await approve(migration)).toMatchObject({ status: 'complete', actions: [{ status: 'done' }] });
  expect(runGit(project, 'show', 'muster/logger:src/part.js')).toContain('console.log');
  expect(await approve(workflow)).toMatchObject({ status: 'complete', output: { status: 'done' } });
  expect(readFileSync(own('notes.txt'), 'utf8')).toBe('The results are as listed.3');
  expect(model.requests.length - callsBefore).toBe(whole.usage.calls - paused.usage.calls);

  // One execution each: the old database carried the runs, and none was started again from the store.
  for (const run of ['whole', 'audit', 'migration', 'workflow']) {
    const { executions, mismatch } = await today('replay', run, '--agents');
    expect({ run, executions, mismatch }).toEqual({ run, executions: 1 });
  }
});
