// The measures on which Muster is compared with its peers.

import { say } from '../../scripts/lib/project.mjs';
import { engines, installPeers } from '../lib/engines.mjs';
import {
  CALLS_EACH,
  median,
  secondsSince,
  subagentFiles,
  succeeded,
  withEngine,
  withRepository,
} from '../lib/trial.mjs';
import { cpuSeconds } from '../lib/usage.mjs';

/** It is some ten times slower than the rest, so it gets one short run, and sits the long measure out. */
const SLOWEST = { name: '@temporalio/openai-agents', subagents: 96 };
const IDEAL_SECONDS = 25;

export async function throughput(options) {
  const results = await race({ subagents: 400, atOnce: 32 }, options.rounds, options);
  const rates = [...results].map(([name, { calls, seconds }]) => [name, calls / seconds]);
  const best = Math.max(...rates.flatMap(([name, rate]) => (/Muster|not durable/.test(name) ? [] : rate)));
  return rates.map(([name, rate]) => ({
    measure: 'model calls a second, instant model',
    engine: name,
    result: `${Math.round(rate)} (${details(results.get(name))})`,
    ...(name === 'Muster' &&
      best > 0 && {
        target: `1.5 times the best durable peer: is ${(rate / best).toFixed(2)}`,
        isMet: rate >= 1.5 * best,
      }),
  }));
}

export async function fanout(options) {
  const results = await race({ subagents: 1000, atOnce: 200, callMs: 1000 }, 1, options);
  return [...results].map(([name, result]) => ({
    measure: '1,000 subagents, 200 at once, 1 s a call',
    engine: name,
    result: `${result.seconds.toFixed(1)} s, ${(result.seconds / IDEAL_SECONDS).toFixed(2)} times the ideal (${details(result)})`,
    ...(name === 'Muster' && { target: 'within 1.1 times', isMet: result.seconds <= 1.1 * IDEAL_SECONDS }),
  }));
}

function details({ calls, cpu, whole }) {
  return `${((1000 * cpu) / calls).toFixed(1)} ms of CPU a call; whole command ${whole.toFixed(1)} s`;
}

/** The engines take turns, so that whatever else the machine does slows all alike. Gives each one's median run. */
function race(work, rounds, { only, env }) {
  const names = Object.keys(engines).filter((name) => only.test(name) && !(work.callMs && name === SLOWEST.name));
  if (names.some((name) => name !== 'Muster')) installPeers();
  return withRepository(subagentFiles(work.subagents), async (repository) => {
    const runs = new Map(names.map((name) => [name, []]));
    for (let round = 1; round <= rounds; round++) {
      for (const name of names.filter((each) => round === 1 || each !== SLOWEST.name)) {
        const { subagents } = name === SLOWEST.name ? SLOWEST : work;
        const result = await time(engines[name], { ...work, subagents, repository, env });
        say(`${name}: ${result.calls} calls in ${result.seconds.toFixed(2)} s (${details(result)})`);
        runs.get(name).push(result);
      }
    }
    const middle = (all) => all.find(({ seconds }) => seconds === median(all.map((run) => run.seconds)));
    return new Map([...runs].map(([name, all]) => [name, middle(all)]));
  });
}

/** Timed at the model server, from the first call to the last answer, so that no engine's start-up counts. */
function time(startEngine, job) {
  const calls = job.subagents * CALLS_EACH;
  let [answered, running, first, last] = [0];
  const mark = async () => {
    const atMs = performance.now();
    return { atMs, cpu: cpuSeconds([running.program.child.pid, await running.serverPid()]) };
  };
  const onCall = () => {
    first ??= mark();
  };
  const onAnswer = () => {
    if (++answered === calls) last = mark();
  };
  return withEngine(startEngine, { ...job, onCall, onAnswer }, async (engine) => {
    const startMs = performance.now();
    running = engine;
    await succeeded(engine.program);
    const whole = secondsSince(startMs);
    if (answered !== calls) throw new Error(`${answered} calls were made, not ${calls}.`);
    const [from, to] = await Promise.all([first, last]);
    return { calls, whole, seconds: (to.atMs - from.atMs) / 1000, cpu: to.cpu - from.cpu };
  });
}
