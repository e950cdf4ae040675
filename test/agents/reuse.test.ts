import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { forkOf } from '../../src/launch/fork.ts';
import { flawsIn, honestModel } from '../support/audit.ts';
import { clientOf } from '../support/history.ts';
import { call, useMuster } from '../support/muster.ts';
import { tempFolder, writeFiles } from '../support/repository.ts';

const setUp = useMuster();

/** Every answer depends on what tools returned, so a stale reply would show in the report. */
function curious(request) {
  const { role, turn, toolOutputs } = request;
  if (role === 'lead') return call('submit_decision', { summary: `${request.brief.length} characters.` });
  if (role === 'verifier') {
    if (turn === 0) return call('search', { pattern: 'SANDBOXED' });
    const verdict = toolOutputs[0] === 'None.' ? 'confirmed' : 'refuted';
    return call('submit_verdicts', {
      verdicts: request.findingIds.map((id) => ({ id, verdict, reason: toolOutputs[0] })),
    });
  }
  if (flawsIn(request).length === 0) return honestModel(request);
  if (turn === 0) return call('read_file', { path: 'a/0.js' });
  return call('submit_result', {
    findings: flawsIn(request).map((flaw) => ({ ...flaw, explanation: toolOutputs[0] })),
  });
}

const paths = ['a', 'b'].flatMap((folder) => [0, 1, 2, 3].map((n) => `${folder}/${n}.js`));
const texts = ['eval(x);\n', '\neval(y);\n', 'safe(x);\n', '// SANDBOXED\n'];
const change = fc.record({ path: fc.constantFrom(...paths), text: fc.constantFrom(...texts, undefined) });
const substance = ({ run, usage, createdAt, ...rest }) => rest;

test('after random edits, additions and deletions, an incremental audit equals a fresh one', async () => {
  const { audit } = await clientOf((await setUp(curious)).env);
  const folder = tempFolder({ 'a/0.js': texts[2], 'a/2.js': texts[0], 'b/1.js': texts[1], 'c/kept.js': texts[0] });
  await audit(folder, { unitFiles: 2 });
  const usages = [];

  const property = fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 3 }), async (changes) => {
    for (const { path, text } of changes) {
      if (text) writeFiles(folder, { [path]: text });
      else rmSync(join(folder, path), { force: true });
    }
    const { report } = await audit(folder, { unitFiles: 2 });
    const fresh = await audit(folder, { unitFiles: 2, fresh: true });
    expect(substance(report)).toEqual(substance(fresh.report));
    expect(report.usage.calls + report.usage.reusedCalls).toBe(fresh.report.usage.calls);
    usages.push(report.usage);
  });
  // The folder carries each case's changes into the next, so a case cannot be shrunk.
  await fc.assert(property, { seed: 4, numRuns: 3, endOnFailure: true });

  expect(usages.some(({ calls, reusedCalls }) => calls > 0 && reusedCalls > 0)).toBe(true);
});

test('an unchanged audit calls no model, a new file or search match costs only the agents that see it, and a fork keeps its snapshot', async () => {
  const { env, model } = await setUp(curious);
  const { audit, run } = await clientOf(env);
  const folder = tempFolder({ 'a/0.js': 'const password = "hunter2hunter2";\n', 'b/1.js': texts[0] });
  const first = await audit(folder, { include: ['*.js'], unitFiles: 2 });
  const paid = model.requests.length;

  expect((await audit(folder, { include: ['*.js'], unitFiles: 2 })).report.usage).toMatchObject({
    calls: 0,
    reusedCalls: paid,
  });

  writeFiles(folder, { 'c/new.js': texts[2] });
  await audit(folder, { include: ['*.js'], unitFiles: 2 });
  expect(model.requests.splice(paid).map(({ role }) => role)).toEqual(['auditor']);

  writeFiles(folder, { 'notes.txt': 'SANDBOXED\n' });
  const { report } = await audit(folder, { include: ['*.js'], unitFiles: 2 });
  expect(model.requests.slice(paid).map(({ role }) => role)).toEqual(['verifier', 'lead']);
  expect(report).toMatchObject({ findings: [], dropped: [{ by: 'verifier' }] });

  const fork = await run(forkOf(first.session, first.manifest), { model: 'another' });
  expect(fork.report).toMatchObject({ findings: first.report.findings, usage: { calls: paid, reusedCalls: 0 } });
  expect(model.requests.at(-1).model).toBe('another');
});
