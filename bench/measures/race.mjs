// The measures on which Muster is compared with its peers.

import { say } from '../../scripts/lib/project.mjs';
import { chosenEngines, engines, SLOWEST } from '../lib/engines.mjs';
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

const SLOWEST_SUBAGENTS = 96;
const IDEAL_SECONDS = 25;
const FANOUT_RUNS = 5;

export async function throughput(options) {
  const roundsOf = (name) => (name === SLOWEST ? 1 : options.rounds);
  const results = [...(await race({ subagents: 400, atOnce: 32 }, roundsOf, options))].map(([name, runs]) => {
    const run = middleOf(runs);
    return { ...run, name, rate: run.calls / run.seconds };
  });
  const [best] = results.filter(({ name }) => !/Muster|not durable/.test(name)).sort((a, b) => b.rate - a.rate);
  return results.map((result) => ({
    measure: 'model calls a second, instant model',
    engine: result.name,
    result: `${Math.round(result.rate)} (${details(result)})`,
    ...(result.name === 'Muster' &&
      best && {
        target: `1.5 times the best durable peer (is ${(result.rate / best.rate).toFixed(2)}), and ahead as a whole command`,
        isMet: result.rate >= 1.5 * best.rate && result.whole < best.whole,
      }),
  }));
}

export async function fanout(options) {
  const roundsOf = (name) => (name === 'Muster' ? FANOUT_RUNS : Number(name !== SLOWEST));
  const results = await race({ subagents: 1000, atOnce: 200, callMs: 1000 }, roundsOf, options);
  return [...results].map(([name, runs]) => {
    const ratios = runs.map(({ seconds }) => seconds / IDEAL_SECONDS);
    return {
      measure: '1,000 subagents, 200 at once, 1 s a call',
      engine: name,
      result: `${ratios.map((ratio) => ratio.toFixed(2)).join(', ')} times the ideal`,
      ...(name === 'Muster' && { target: '1.10 in each run', isMet: Math.max(...ratios) <= 1.1 }),
    };
  });
}

function details({ calls, cpu, whole }) {
  return `${((1000 * cpu) / calls).toFixed(1)} ms of CPU a call; whole command ${whole.toFixed(1)} s`;
}

function middleOf(runs) {
  return runs.find(({ seconds }) => seconds === median(runs.map((run) => run.seconds)));
}

/** The engines take turns, so that whatever else the machine does slows all alike. Gives each one's runs. */
function race(work, roundsOf, { only, env }) {
  const names = chosenEngines(only).filter((name) => roundsOf(name) > 0);
  return withRepository(subagentFiles(work.subagents), async (repository) => {
    const runs = new Map(names.map((name) => [name, []]));
    for (let round = 1; round <= Math.max(...names.map(roundsOf)); round++) {
      for (const name of names.filter((each) => round <= roundsOf(each))) {
        const subagents = name === SLOWEST ? SLOWEST_SUBAGENTS : work.subagents;
        const result = await time(engines[name], { ...work, subagents, repository, env });
        say(`${name}: ${result.calls} calls in ${result.seconds.toFixed(2)} s (${details(result)})`);
        runs.get(name).push(result);
      }
    }
    return runs;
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
