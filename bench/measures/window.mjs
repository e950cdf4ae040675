// Whether places stand free while work is ready, when a few agents are very slow. All is timed at the model server.

import { setTimeout as sleep } from 'node:timers/promises';
import { startMuster } from '../lib/engines.mjs';
import { call } from '../lib/programs.mjs';
import { succeeded, withEngine, withRepository } from '../lib/trial.mjs';

const AGENTS = 2500;
const AT_ONCE = 32;
const CALL_MS = 500;
const SLOW = { every: 200, times: 60 };
const FLAW = { every: 50, line: 'export const run = (input) => eval(input);' };
const TARGET_SECONDS = 3;

export function window({ env }) {
  const files = Array.from({ length: AGENTS }, (_, n) => [
    `src/u${String(n).padStart(4, '0')}.js`,
    `${n % FLAW.every === 1 ? FLAW.line : `export const u${n} = ${n};`}\n`,
  ]);
  const events = [];
  const note = (news) => events.push({ ...news, atMs: performance.now() });
  let begun = 0;

  async function script({ role, turn, files: [file], findingIds }) {
    if (role === 'lead') return call('submit_decision', { summary: 'Mend the evals.' });
    if (turn === 0) note({ atWork: 1, ready: -1 });
    const isSlow = role === 'auditor' && turn === 0 && ++begun % SLOW.every === SLOW.every / 2;
    await sleep(isSlow ? (2 * SLOW.times - 1) * CALL_MS : CALL_MS);
    if (turn === 0) return call('read_file', { path: file.path });
    const hasFlaw = role === 'auditor' && file.lines[0].text === FLAW.line;
    note({ atWork: -1, ready: Number(hasFlaw) });
    if (role === 'verifier')
      return call('submit_verdicts', {
        verdicts: findingIds.map((id) => ({ id, verdict: 'confirmed', reason: 'It is.' })),
      });
    const evidence = [{ path: file.path, quote: FLAW.line }];
    return call('submit_result', {
      findings: hasFlaw ? [{ check: 'eval', title: 'Input is evaluated', evidence }] : [],
    });
  }

  return withRepository(files, (repository) =>
    withEngine(startMuster, { repository, env, script, atOnce: AT_ONCE }, async ({ program }) => {
      await succeeded(program);
      const { longestSeconds, idleShare } = idlenessIn(events);
      return [
        {
          measure: `${AGENTS} agents, one in ${SLOW.every} taking ${SLOW.times} times as long: longest free place while work is ready`,
          engine: 'Muster',
          result: `${longestSeconds.toFixed(1)} s; ${(100 * idleShare).toFixed(0)}% idle in all`,
          target: `${TARGET_SECONDS} s at most`,
          isMet: longestSeconds <= TARGET_SECONDS,
        },
      ];
    }),
  );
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
