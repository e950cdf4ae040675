// How long a person waits for the first model call.

import { setTimeout as sleep } from 'node:timers/promises';
import { connectTemporal } from '../../dist/src/runtime/temporal/connect.js';
import { startMuster } from '../lib/engines.mjs';
import { until } from '../lib/programs.mjs';
import { median, secondsSince, subagentFiles, succeeded, withEngine, withRepository } from '../lib/trial.mjs';

const FILES = 1000;
const TARGET_SECONDS = 3;
const KILLS = 5;

/** Each launch has an empty home, so the server has its database to make as well. */
export function launch({ env, rounds }) {
  return withRepository(subagentFiles(FILES), async (repository) => {
    const times = [];
    while (times.length < rounds) {
      times.push(await withSlowModel({ repository, env }, ({ program }, firstCall) => firstCall(program)));
    }
    return [row('launch to first model call, 1,000 files, server cold', times)];
  });
}

export function resume({ env }) {
  return withRepository(subagentFiles(FILES), (repository) =>
    withSlowModel({ repository, env }, async (engine, firstCall) => {
      const times = [];
      await firstCall(engine.program);
      while (times.length < 2 * KILLS) {
        await sleep(2000 + 700 * (times.length % KILLS));
        if (times.length >= KILLS) await freezeInWorkflowTask(engine, env);
        await engine.program.kill();
        await sleep(100); // What it had sent arrives.
        engine.program = engine.muster('resume', 'bench');
        times.push(await firstCall(engine.program));
      }
      return [
        row('`resume` after `kill -9`, to first model call', times.slice(0, KILLS)),
        row('the same, after a kill inside a workflow task', times.slice(KILLS)),
      ];
    }),
  );
}

/** A frozen host still has a poll open, so the server hands it the task that a signal makes. */
async function freezeInWorkflowTask({ program, home }, env) {
  const settings = { home, temporalBin: env.MUSTER_TEMPORAL_BIN };
  const { client, close } = await connectTemporal(settings, { notify() {}, env: {} });
  const run = client.workflow.getHandle('bench');
  const isInTask = async () => (await run.describe()).raw.pendingWorkflowTask?.startedTime;
  for (;;) {
    program.child.kill('SIGSTOP');
    await run.signal('look', {});
    if (await until(isInTask, 500)) return close();
    program.child.kill('SIGCONT');
    await sleep(500);
  }
}

function withSlowModel(job, use) {
  let calls = 0;
  async function firstCall(program) {
    const [before, startMs] = [calls, performance.now()];
    await until(() => calls > before || !program.isAlive());
    if (calls === before) await succeeded(program);
    return secondsSince(startMs);
  }
  const slow = { ...job, atOnce: 32, callMs: 1000, onCall: () => calls++ };
  return withEngine(startMuster, slow, (engine) => use(engine, firstCall));
}

function row(measure, times) {
  const result = `${median(times).toFixed(2)} s (slowest of ${times.length}: ${Math.max(...times).toFixed(2)} s)`;
  return { measure, engine: 'Muster', result, target: 'under 3 s', isMet: Math.max(...times) < TARGET_SECONDS };
}
