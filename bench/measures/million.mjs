// One audit of a million small files, by agents that search.

import { startMuster } from '../lib/engines.mjs';
import { call, until, writeFiles } from '../lib/programs.mjs';
import { secondsSince, succeeded, withEngine, withRepository } from '../lib/trial.mjs';
import { peakMegabytes } from '../lib/usage.mjs';

const UNIT_FILES = 50;
const FLAW_EVERY = 100;
const WIDE_SEARCH_EVERY = 20;
const FLAW = 'export const run = (input) => eval(input);';

export function million({ env, units }) {
  let calls = 0;
  const job = { env, script, atOnce: 32, unitFiles: UNIT_FILES, onCall: () => calls++ };
  async function measure({ program, muster }) {
    const startMs = performance.now();
    let megabytes = 0;
    await until(() => {
      megabytes = peakMegabytes(program.child.pid) || megabytes;
      return !program.isAlive();
    });
    await succeeded(program);
    const minutes = secondsSince(startMs) / 60;
    const { findings } = JSON.parse((await succeeded(muster('status', 'bench', '--json'))).stdout);
    if (findings !== Math.ceil(units / FLAW_EVERY)) throw new Error(`The audit has ${findings} findings.`);
    const [files, made] = [units * UNIT_FILES, calls].map((count) => count.toLocaleString('en-US'));
    return [
      {
        measure: `one run over ${files} files, with searching agents`,
        engine: 'Muster',
        result: `complete in ${minutes.toFixed(0)} minutes and ${made} calls; the host's peak is ${Math.round(megabytes)} MB`,
        target: 'under 1 GB',
        isMet: megabytes < 1000,
      },
    ];
  }
  return withRepository(
    filesOf(units),
    (repository) => withEngine(startMuster, { ...job, repository }, measure),
    writeFiles,
  );
}

function* filesOf(units) {
  for (let unit = 0; unit < units; unit++) {
    for (let file = 0; file < UNIT_FILES; file++) {
      const lines = [0, 1, 2].map((n) => `export const m${unit}f${file}n${n} = (input) => input * ${n};`);
      if (file === 0 && unit % FLAW_EVERY === 0) lines[0] = FLAW;
      yield [`src/package${Math.floor(unit / 100)}/module${unit}/file${file}.js`, `${lines.join('\n')}\n`];
    }
  }
}

/** An auditor looks for a name in its package, or now and then in all files, and reads where it is. */
function script({ role, turn, isSurvey, files, findingIds, toolOutputs }) {
  if (role === 'lead' || isSurvey) {
    if (turn === 0) return call('search', { pattern: 'eval\\(' });
    return call(isSurvey ? 'submit_result' : 'submit_decision', { summary: 'It evaluates input.' });
  }
  if (role === 'verifier')
    return call('submit_verdicts', {
      verdicts: findingIds.map((id) => ({ id, verdict: 'confirmed', reason: 'It is.' })),
    });
  const [, folder, unit] = /^(src\/\w+)\/module(\d+)/.exec(files[0].path);
  const glob = unit % WIDE_SEARCH_EVERY === 0 ? undefined : `${folder}/**`;
  if (turn === 0) return call('search', { pattern: `\\bm${unit}f1n1\\b`, glob });
  if (turn === 1) return call('read_file', { path: /^src[^:]+/.exec(toolOutputs[0])[0] });
  const findings = files
    .filter(({ lines }) => lines[0].text === FLAW)
    .map(({ path }) => ({
      check: 'eval',
      title: 'Input is evaluated',
      evidence: [{ path, startLine: 1, quote: FLAW }],
    }));
  return call('submit_result', { summary: 'Read.', findings });
}
