// An audit of many small repositories: under a budget that is too small, then to its end, then again with nothing changed.

import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { embeddedStatus, stopEmbedded } from '../../dist/src/runtime/temporal/embedded.js';
import { startScriptedModel } from '../../dist/src/testing/scripted-model.js';
import { call, MUSTER, startNode } from '../lib/programs.mjs';
import { scratch, secondsSince, withRepository } from '../lib/trial.mjs';
import { peakMegabytes } from '../lib/usage.mjs';

const REPOSITORIES = 200;
const FILES = 5;
/** Less than the whole takes. */
const SMALL_BUDGET = 500_000;
const FLAW = 'export const run = (input) => eval(input);';

export async function campaign({ env }) {
  const home = mkdtempSync(join(scratch, 'home-'));
  const file = join(home, 'campaign.yaml');
  const repositories = Array.from({ length: REPOSITORIES }, (_, n) =>
    withRepository(filesOf(n), (path) => ({ name: `r${n}`, url: `file://${path}` })),
  );
  writeFileSync(file, JSON.stringify({ kind: 'campaign', name: 'bench', playbook: 'playbook.yaml', repositories }));
  const checks = [{ id: 'eval', severity: 'high', description: 'Input is evaluated.' }];
  writeFileSync(join(home, 'playbook.yaml'), JSON.stringify({ kind: 'audit', name: 'bench', checks }));
  const served = { calls: 0, tokens: 0 };
  const model = await startScriptedModel((request) => {
    model.requests.length = 0;
    const usage = { inputTokens: Math.ceil(JSON.stringify(request.body).length / 4), outputTokens: 200 };
    served.calls++;
    served.tokens += usage.inputTokens + usage.outputTokens;
    return { ...script(request), usage };
  });

  async function muster(...args) {
    const [startMs, before] = [performance.now(), served.calls];
    const program = startNode([MUSTER, ...args, '--json'], {
      ...env,
      MUSTER_HOME: home,
      OPENAI_BASE_URL: model.url,
      MUSTER_MODEL: 'scripted',
    });
    const peak = { host: 0, server: 0 };
    const watch = setInterval(async () => {
      peak.host = peakMegabytes(program.child.pid) || peak.host;
      peak.server = peakMegabytes((await embeddedStatus(home))?.pid) || peak.server;
    }, 250);
    const { stdout, stderr } = await program.ended.finally(() => clearInterval(watch));
    if (!stdout) throw new Error(stderr.slice(-3000));
    const report = JSON.parse(stdout);
    const complete = report.runs.filter(({ status }) => status === 'complete').length;
    return {
      ...peak,
      complete,
      findings: report.findings.length,
      calls: served.calls - before,
      tokens: served.tokens,
      seconds: Math.round(secondsSince(startMs)),
    };
  }

  try {
    const short = await muster('campaign', file, '--budget-tokens', `${SMALL_BUDGET}`);
    const rest = await muster('resume', 'last', '--budget-tokens', '100m');
    const again = await muster('campaign', file, '--budget-tokens', `${SMALL_BUDGET}`);
    const [host, server] = ['host', 'server'].map((name) => Math.round(Math.max(short[name], rest[name], again[name])));
    const isWhole = ({ complete, findings }) => complete === REPOSITORIES && findings === REPOSITORIES;
    return [
      [
        `${REPOSITORIES} repositories, under ${SMALL_BUDGET} tokens`,
        `${short.tokens} used, ${short.complete} complete`,
        'at most the budget',
        short.tokens <= SMALL_BUDGET,
      ],
      [
        'resumed to its end',
        `${short.calls + rest.calls} calls, ${short.seconds + rest.seconds} s in all`,
        'completes',
        isWhole(rest),
      ],
      [
        'again, with nothing changed',
        `${again.calls} calls, ${again.seconds} s`,
        'no call',
        again.calls === 0 && isWhole(again),
      ],
      ["the host's peak memory", `${host} MB`, 'under 600 MB', host < 600],
      ["the embedded server's", `${server} MB`],
    ].map(([measure, result, target, isMet]) => ({ measure, engine: 'Muster', result, target, isMet }));
  } finally {
    await Promise.all([model.close(), stopEmbedded(home)]);
  }
}

function* filesOf(repository) {
  for (let file = 0; file < FILES; file++) {
    const lines = Array.from(
      { length: 20 },
      (_, n) => `export const f${n} = (input) => input * ${repository} + ${file};`,
    );
    yield [`src/f${file}.js`, `${(file === 0 ? lines.with(0, FLAW) : lines).join('\n')}\n`];
  }
}

function script({ role, files, findingIds }) {
  if (role === 'lead') return call('submit_decision', { summary: 'Mend the eval.' });
  if (role === 'verifier')
    return call('submit_verdicts', {
      verdicts: findingIds.map((id) => ({ id, verdict: 'confirmed', reason: 'It is.' })),
    });
  const findings = files
    .filter(({ lines }) => lines[0].text === FLAW)
    .map(({ path }) => ({
      check: 'eval',
      severity: 'high',
      title: 'Input is evaluated',
      explanation: 'Any code runs.',
      evidence: [{ path, startLine: 1, endLine: 1, quote: FLAW }],
    }));
  return call('submit_result', { summary: 'Read.', findings });
}
