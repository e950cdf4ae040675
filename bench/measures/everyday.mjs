// What people wait for most often. No model is used.

import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stopEmbedded } from '../../dist/src/runtime/temporal/embedded.js';
import { MUSTER, startNode } from '../lib/programs.mjs';
import { median, scratch, secondsSince, subagentFiles, withRepository } from '../lib/trial.mjs';

const [FILES, UNITS] = [5000, 200];
const WAITING = 4;
const PLAYBOOK = {
  kind: 'migration',
  name: 'log',
  goal: 'Log.',
  select: 'oldLog',
  test: 'true {files}',
  rewrites: [{ pattern: 'oldLog($A)', fix: 'log($A)' }],
};

export async function everyday({ env, repository: [repository] }) {
  const helps = [];
  while (helps.length < 9) helps.push((await timed(env, ['--help'])).seconds);

  const audit = (path) => cold(env, ['audit', path], 'scanned');
  const audited = await (repository ? audit(repository) : withRepository(subagentFiles(1000), audit));

  const playbook = join(scratch, 'migration.yaml');
  writeFileSync(playbook, JSON.stringify(PLAYBOOK));
  const files = Array.from({ length: FILES }, (_, n) => [
    `${n % 100}/${n}.js`,
    `${n < UNITS ? 'oldLog' : 'log'}(${n});\n`.repeat(50),
  ]);
  const migrated = await withRepository(files, (path) =>
    cold(env, ['migrate', path, '--playbook', playbook], 'migrated'),
  );

  return [
    ['`--help`', median(helps), 0.3],
    [`rules-only audit of ${audited.files} files, server cold`, audited.seconds, 10],
    [`overhead a unit, migrating ${migrated.files} of ${FILES} files`, migrated.seconds / migrated.files, 0.3],
  ].map(([measure, seconds, limit]) => ({
    measure,
    engine: 'Muster',
    result: `${seconds.toFixed(2)} s`,
    target: `under ${limit} s`,
    isMet: seconds < limit,
  }));
}

/** From an empty home, so the server's start counts. Also gives how many files ended with `status`. */
async function cold(env, args, status) {
  const home = mkdtempSync(join(scratch, 'home-'));
  const run = timed({ ...env, MUSTER_HOME: home }, [...args, '--no-model', '--json']);
  const { seconds, stdout } = await run.finally(() => stopEmbedded(home));
  return { seconds, files: JSON.parse(stdout).coverage.files.filter((file) => file.status === status).length };
}

async function timed(env, args) {
  const startMs = performance.now();
  const { code, stdout, stderr } = await startNode([MUSTER, ...args], env).ended;
  if (code !== 0 && code !== WAITING) throw new Error(stderr);
  return { seconds: secondsSince(startMs), stdout };
}
