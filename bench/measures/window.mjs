// Whether places stand free while work is ready, when a few agents are very slow. All is timed at the model server.

import { setTimeout as sleep } from 'node:timers/promises';
import { chosenEngines, engines, SLOWEST } from '../lib/engines.mjs';
import { call } from '../lib/programs.mjs';
import { succeeded, withEngine, withRepository } from '../lib/trial.mjs';

const AGENTS = 2500;
const AT_ONCE = 32;
const CALL_MS = 500;
const SLOW = { every: 200, times: 60 };
const FLAW = { every: 50, line: 'export const run = (input) => eval(input);' };
const TARGET_SECONDS = 3;

export function window({ env, only }) {
  const files = Array.from({ length: AGENTS }, (_, n) => [
    `src/u${n}.js`,
    `${n % FLAW.every === 1 ? FLAW.line : `export const u${n} = ${n};`}\n`,
  ]);
  return withRepository(files, async (repository) => {
    const rows = [];
    for (const name of chosenEngines(only).filter((each) => each !== SLOWEST)) {
      const events = [];
      const job = { repository, env, script: slowAgents(events), subagents: AGENTS, atOnce: AT_ONCE };
      await withEngine(engines[name], job, ({ program }) => succeeded(program));
      const { longestSeconds, idleShare } = idlenessIn(events);
      rows.push({
        measure: `${AGENTS} agents, one in ${SLOW.every} taking ${SLOW.times} times as long: longest free place while work is ready`,
        engine: name,
        result: `${longestSeconds.toFixed(1)} s; ${(100 * idleShare).toFixed(0)}% idle in all`,
        ...(name === 'Muster' && { target: `${TARGET_SECONDS} s at most`, isMet: longestSeconds <= TARGET_SECONDS }),
      });
    }
    return rows;
  });
}

/** Each reads a file and answers. Only Muster's have findings, which make more work ready. */
function slowAgents(events) {
  const note = (news) => events.push({ ...news, atMs: performance.now() });
  let begun = 0;
  return async ({ role, turn, brief, findingIds, tools }) => {
    if (role === 'lead') return call('submit_decision', { summary: 'Mend the evals.' });
    if (turn === 0) note({ atWork: 1, ready: -1 });
    const isSlow = role !== 'verifier' && turn === 0 && ++begun % SLOW.every === SLOW.every / 2;
    await sleep(isSlow ? (2 * SLOW.times - 1) * CALL_MS : CALL_MS);
    const [path] = /src\/u\d+\.js/.exec(brief);
    if (turn === 0) return call('read_file', { path });
    const isAuditor = tools.includes('submit_result');
    const hasFlaw = isAuditor && brief.includes(FLAW.line);
    note({ atWork: -1, ready: Number(hasFlaw) });
    if (role === 'verifier')
      return call('submit_verdicts', {
        verdicts: findingIds.map((id) => ({ id, verdict: 'confirmed', reason: 'It is.' })),
      });
    if (!isAuditor) return { text: 'No flaws.' };
    const evidence = [{ path, quote: FLAW.line }];
    return call('submit_result', {
      findings: hasFlaw ? [{ check: 'eval', title: 'Input is evaluated', evidence }] : [],
    });
  };
}

/** Each start fills the place that has been wanted for longest. A place is wanted while it is free and an agent is ready. */
function idlenessIn(events) {
  const now = { atWork: 0, ready: AGENTS };
  const wantedSince = [];
  const waits = [];
  for (const { atWork, ready, atMs } of events) {
    if (atWork > 0 && wantedSince.length > 0) waits.push(atMs - wantedSince.shift());
    now.atWork += atWork;
    now.ready += ready;
    while (wantedSince.length < Math.min(AT_ONCE - now.atWork, now.ready)) wantedSince.push(atMs);
  }
  const wholeMs = events.at(-1).atMs - events[0].atMs;
  return {
    longestSeconds: Math.max(...waits) / 1000,
    idleShare: waits.reduce((sum, ms) => sum + ms, 0) / (AT_ONCE * wholeMs),
  };
}
