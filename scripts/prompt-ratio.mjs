// Audits a folder with a stand-in model, and sets the auditors' first requests against the source, in o200k tokens.
// Usage: npm run build && npm install --no-save gpt-tokenizer && node scripts/prompt-ratio.mjs PATH

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { sum } from '../dist/src/contracts/collections.js';
import { stopEmbedded } from '../dist/src/runtime/temporal/embedded.js';
import { startScriptedModel } from '../dist/src/testing/scripted-model.js';
import { fail, root } from './lib/project.mjs';

const path = process.argv[2] ?? fail('Name the folder to audit.');
const home = mkdtempSync(join(tmpdir(), 'muster-ratio-'));
const model = await startScriptedModel(finishAtOnce);
try {
  const { coverage } = await audit();
  const tokensIn = (text) => countTokens(text, { disallowedSpecial: new Set() });
  const files = coverage.files.filter(({ status }) => status === 'reviewed');
  const requests = model.requests.filter(({ role, isSurvey, turn }) => role === 'auditor' && !isSurvey && turn === 0);
  const shown = requests.flatMap((request) => request.files);
  const source = sum(shown, ({ lines }) => tokensIn(lines.map(({ text }) => text).join('\n')));
  const sent = sum(requests, ({ system, body, brief }) => sum([system, JSON.stringify(body.tools), brief], tokensIn));
  console.log({ files: coverage.files.length, reviewed: files.length, requests: requests.length, source, sent });
  console.log(`The first requests take ${(sent / source).toFixed(2)} times the tokens of the source.`);
} finally {
  await model.close();
  await stopEmbedded(home);
  rmSync(home, { recursive: true, force: true });
}

function finishAtOnce({ role, findingIds }) {
  const verdicts = findingIds.map((id) => ({ id, verdict: 'unsure', reason: 'Not read.' }));
  const name = { auditor: 'submit_result', verifier: 'submit_verdicts', lead: 'submit_decision' }[role];
  return { calls: [{ name, arguments: role === 'verifier' ? { verdicts } : { summary: 'Not read.' } }] };
}

async function audit() {
  const own = { MUSTER_HOME: home, MUSTER_STORE: '', MUSTER_MODEL: '', OPENAI_BASE_URL: model.url, OPENAI_API_KEY: '' };
  const child = spawn(process.execPath, [join(root, 'dist/src/cli/main.js'), 'audit', path, '--json'], {
    env: { ...process.env, ...own },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [report] = await Promise.all([json(child.stdout), once(child, 'close')]);
  return report;
}
