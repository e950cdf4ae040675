import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startScriptedModel } from '../../dist/src/testing/scripted-model.js';
import { call, makeRepository, newFolder } from './programs.mjs';

const READS = 4;
export const CALLS_EACH = READS + 1;
const LIBRARY_FILES = 64;

/** A small file for each subagent, and the library files, of 8 kB each, that they read. */
export function subagentFiles(count) {
  const line = (file, n) => `export const value${n} = (input) => compute(input, ${file}, ${n}) + offset;`.padEnd(79);
  const library = (file) => Array.from({ length: 100 }, (_, n) => `${line(file, n)}\n`).join('');
  return [
    ...Array.from({ length: count }, (_, n) => [`src/u${n}.js`, `export const u${n} = (input) => String(input);\n`]),
    ...Array.from({ length: LIBRARY_FILES }, (_, n) => [`lib/l${n}.js`, library(n)]),
  ];
}

/** Four reads and an answer, whichever engine asks. */
export function readsThenAnswers({ role, turn, brief, tools, toolOutputs }) {
  if (role === 'lead') return call('submit_decision', { summary: 'Nothing to fix.' });
  if (turn > 0 && !(toolOutputs[0]?.length >= 8000)) throw new Error(`A read failed: ${toolOutputs[0]}`);
  const subagent = Number(/src\/u(\d+)/.exec(brief)[1]);
  if (turn < READS) return call('read_file', { path: `lib/l${(subagent * READS + turn) % LIBRARY_FILES}.js` });
  return tools.includes('submit_result') ? call('submit_result', { summary: 'No flaws.' }) : { text: 'No flaws.' };
}

/** Removed only at the end, since some file systems are slow to create files after many have been deleted. */
export const scratch = newFolder('bench');
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
chmodSync(scratch, 0o711); // PostgreSQL may run as another user.

export function withRepository(files, use, make = makeRepository) {
  return use(make(mkdtempSync(join(scratch, 'repository-')), files));
}

/** Starts an engine against a model of its own, and stops it after `use`. `onAnswer` is told of each subagent's call. */
export async function withEngine(startEngine, job, use) {
  const { script = readsThenAnswers, callMs = 0, onCall, onAnswer } = job;
  const model = await startScriptedModel(async (request) => {
    model.requests.length = 0;
    const isSubagent = request.role !== 'lead';
    if (isSubagent) onCall?.(request);
    if (callMs > 0) await sleep(callMs);
    if (isSubagent) onAnswer?.();
    return script(request);
  });
  const folder = mkdtempSync(join(scratch, 'engine-'));
  const engine = await startEngine({ ...job, folder, env: { ...job.env, OPENAI_BASE_URL: model.url } });
  try {
    return await use(engine);
  } finally {
    await engine.program.kill();
    await engine.close();
    await model.close();
  }
}

export async function succeeded(program) {
  const result = await program.ended;
  if (result.code === 0) return result;
  throw new Error(`${program.child.spawnargs.join(' ')} ended with ${result.code}:\n${result.stderr.slice(-3000)}`);
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export function secondsSince(startMs) {
  return (performance.now() - startMs) / 1000;
}
