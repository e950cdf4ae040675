// Measures, on the built command, how long a replay takes. Run `npm run build` first.

import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { startScriptedModel } from '../dist/src/testing/scripted-model.js';
import { root } from '../scripts/lib/project.mjs';

const FILES = 1000;
const stage = mkdtempSync(join(tmpdir(), 'muster-bench-'));
const project = join(stage, 'project');
const pathOf = (n) => `package${n % 10}/module${n % 50}/file${n}.js`;

/** Each auditor reads one file of its unit again, and each verifier searches for its finding's function. */
const model = await startScriptedModel(({ role, isSurvey, turn, files, findingIds }) => {
  const call = (name, args) => ({ calls: [{ name, arguments: args }] });
  if (role === 'lead') return call('submit_decision', { summary: 'Mend the evals.' });
  if (isSurvey) return call('submit_result', { summary: 'Small functions.' });
  const [{ path, lines }] = files;
  if (role === 'verifier') {
    if (turn === 0) return call('search', { pattern: `\\b${/f\d+_0/.exec(lines[0].text)}\\b` });
    return call('submit_verdicts', {
      verdicts: findingIds.map((id) => ({ id, verdict: 'confirmed', reason: 'It is.' })),
    });
  }
  if (turn === 0) return call('read_file', { path });
  const findings = files
    .filter((file) => file.lines.some(({ text }) => text.includes('eval(')))
    .map((file) => ({
      check: 'goal',
      title: 'Input is evaluated',
      evidence: [{ path: file.path, quote: 'eval(input)' }],
    }));
  return call('submit_result', { summary: 'Read.', findings });
});
const { PATH, HOME, MUSTER_TEMPORAL_BIN } = process.env;
const env = { PATH, HOME, MUSTER_TEMPORAL_BIN, TEMPORAL_CONFIG_FILE: '', MUSTER_HOME: join(stage, 'home') };

try {
  for (let n = 0; n < FILES; n++) write(pathOf(n), textOf(n));
  await measureReplay();
} finally {
  await muster('down');
  await model.close();
  rmSync(stage, { recursive: true, force: true });
}

async function measureReplay() {
  await audit('--unit-files', '1', '--fresh');
  const bundle = join(stage, 'run.muster');
  await timed('export', 'last', '--out', bundle);
  console.log(`bundle: ${statSync(bundle).size} bytes`);
  for (const name of ['last', bundle]) {
    const { executions, events, checked } = await timed('replay', name, '--agents');
    console.log({ executions, events, ...checked });
  }
}

async function audit(...more) {
  return (await muster('audit', project, '--goal', 'Find eval.', '--concurrency', '32', ...more)).usage;
}

async function timed(...args) {
  const startedMs = performance.now();
  const result = await muster(...args);
  console.log(`${args.join(' ')}: ${((performance.now() - startedMs) / 1000).toFixed(1)} s`);
  return result;
}

async function muster(...args) {
  const options = { env: { ...env, OPENAI_BASE_URL: model.url, MUSTER_MODEL: 'scripted' }, maxBuffer: 2 ** 28 };
  const command = [join(root, 'dist/src/cli/main.js'), ...args, '--json'];
  return JSON.parse((await promisify(execFile)(process.execPath, command, options)).stdout);
}

/** One file in twenty has a flaw. */
function textOf(n) {
  const body = (part) => (part === 0 && n % 20 === 0 ? 'eval(input)' : `String(input).repeat(${part})`);
  const functions = Array.from(
    { length: 10 + (n % 30) },
    (_, part) => `export function f${n}_${part}(input) {\n  return ${body(part)};\n}\n`,
  );
  return functions.join('');
}

function write(path, text) {
  mkdirSync(dirname(join(project, path)), { recursive: true });
  writeFileSync(join(project, path), text);
}
