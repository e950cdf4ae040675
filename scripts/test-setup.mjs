// Vitest's global set-up. Test workers inherit the environment that it leaves.

import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { temporalBinary } from '../src/runtime/temporal/binary.ts';
import { buildIfStale } from './lib/compile.mjs';
import { say } from './lib/project.mjs';

export default async function setup() {
  // Tests of the sources can run without a whole build, and those that need one fail by themselves.
  for (const problem of await buildIfStale()) say(problem);

  const home = await mkdtemp(join(tmpdir(), 'muster-home-'));
  const temporalBin = await temporalBinary({ home, temporalBin: process.env.MUSTER_TEMPORAL_BIN }, say);
  for (const name of Object.keys(process.env)) {
    if (/^(OPENAI|ANTHROPIC|MUSTER|TEMPORAL)_/.test(name)) delete process.env[name];
  }
  // A test that forgets to name a home gets this one, not the user's. The empty value turns temporal.toml off.
  Object.assign(process.env, { MUSTER_HOME: home, MUSTER_TEMPORAL_BIN: temporalBin, TEMPORAL_CONFIG_FILE: '' });
  return () => rm(home, { recursive: true, force: true, maxRetries: 3 });
}
