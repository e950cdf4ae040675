import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { migrationFile } from '../support/migration.ts';
import { until, useMuster } from '../support/muster.ts';
import { commitAll, tempFolder, tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
/** Longer than an activity may go without a heartbeat. */
const FROZEN_MS = 33_000;

/** A migration whose setup logs each start, and then waits to be let go. */
function slowMigration() {
  const folder = tempFolder({ log: '' });
  const [log, gate] = [join(folder, 'log'), join(folder, 'gate')];
  const setup = `mkdir node_modules; echo $$ >> ${log}; echo fetching; until test -e ${gate}; do sleep 0.1; done`;
  const repository = tempRepository({ 'a.txt': 'a\n' });
  const playbook = migrationFile({ setup, finish: { run: 'touch finished' }, done: undefined });
  return {
    repository,
    launch: ['migrate', repository, '--playbook', playbook],
    starts: () => readFileSync(log, 'utf8').split('\n').filter(Boolean).map(Number),
    letGo: () => writeFileSync(gate, ''),
  };
}

test('a long setup is shown, stops at Ctrl-C, is resumed in the background, and is kept until gc', async () => {
  const { muster, start, env } = await setUp();
  const { repository, launch, starts, letGo } = slowMigration();
  const shown = /setup: running for \d+s \| fetching/;
  const first = start(...launch, '--id', 'first');
  await until(() => shown.test(first.output.stderr));
  expect((await muster('status', 'first')).stdout).toMatch(shown);
  await first.kill('SIGINT');
  expect(() => process.kill(starts()[0], 0)).toThrow('ESRCH');
  expect((await muster('status', 'first')).stdout).not.toMatch(shown);

  expect((await muster('resume', 'first', '--detach')).code).toBe(0);
  const watching = start('watch', 'first');
  await until(() => shown.test(watching.output.stderr));
  letGo();
  await watching.ended;
  writeFiles(repository, { 'a.txt': 'b\n' });
  commitAll(repository);
  await muster(...launch, '--id', 'second');
  expect(starts()).toHaveLength(2);
  await muster(...launch, '--id', 'third', '--fresh');
  expect(starts()).toHaveLength(3);

  for (const run of ['first', 'second', 'third']) await muster('cancel', run);
  await until(async () => !(await muster('gc', '--json')).json.deferred);
  expect(readdirSync(join(env.MUSTER_HOME, 'setups'))).toEqual([]);
});

test('a setup goes on through a lost attempt, and a cancellation still ends it', async () => {
  const { muster, start } = await setUp();
  const { launch, starts } = slowMigration();
  const host = start(...launch, '--id', 'frozen');
  await until(() => starts().length > 0);
  host.child.kill('SIGSTOP');
  await sleep(FROZEN_MS);
  host.child.kill('SIGCONT');
  await sleep(5000);
  expect(starts()).toHaveLength(1);
  expect(process.kill(starts()[0], 0)).toBe(true);
  await muster('cancel', 'frozen');
  await host.ended;
  expect(() => process.kill(starts()[0], 0)).toThrow('ESRCH');
});
