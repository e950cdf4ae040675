import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { flawsIn } from '../support/audit.ts';
import { clientOf } from '../support/history.ts';
import { call, useMuster } from '../support/muster.ts';
import { tempFolder, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const CASES = 50;
const GUARD = 'guard(x);';

/** The code in an output, as a model that ignores comments and line numbers would take it. */
function codeIn(output) {
  const lines = output.split('\n').flatMap((line) => /^(?:\d+\||\S+:\d+: )(?!\/\/)(.+)/.exec(line)?.[1] ?? []);
  return lines.join(' ');
}

/** Every answer depends on what tools returned, and cites a line that stands twice, so a stale one shows in the report. */
function searching(request) {
  const { role, turn, toolOutputs, body } = request;
  if (role === 'lead') return call('submit_decision', { summary: `${request.brief.match(/F-\w+/g)?.sort()}` });
  if (role === 'verifier') {
    if (turn === 0) return call('search', { pattern: 'sandbox\\(' });
    const verdict = toolOutputs[0] === 'None.' ? 'confirmed' : 'unsure';
    const verdicts = request.findingIds.map((id) => ({ id, verdict, reason: `Found: ${codeIn(toolOutputs[0])}` }));
    return call('submit_verdicts', { verdicts });
  }
  const [found] = body.messages.filter((message) => message.role === 'tool').map(({ content }) => content);
  const [, path, startLine] = [...(found ?? '').matchAll(/^(\S+):(\d+): /gm)].at(-1) ?? [];
  if (turn === 0) return call('search', { pattern: '^guard', glob: 'lib/**' });
  if (turn === 1) return call('read_file', path ? { path, startLine: Number(startLine) } : { path: 'lib/0.js' });
  if (turn === 2) return call('read_file', { path: 'src/0.js' });
  const explanation = body.messages
    .flatMap((message) => (message.role === 'tool' ? codeIn(message.content) : []))
    .join();
  const guard = path ? [{ path, startLine: Number(startLine), quote: GUARD, role: 'guard' }] : [];
  const findings = flawsIn(request).map((flaw) => ({ ...flaw, explanation, evidence: [...flaw.evidence, ...guard] }));
  return call('submit_result', { findings });
}

const START = {
  'lib/0.js': `${GUARD}\nsafe(x);\n${GUARD}\nsafe(y);\n`,
  'src/0.js': 'safe(x);\n',
  'src/1.js': 'eval(x);\n',
  'src/2.js': 'safe(z);\neval(y);\n',
};
const change = fc.record({
  path: fc.constantFrom('lib/0.js', 'lib/0.js', 'lib/0.js', 'lib/1.js', 'src/0.js', 'src/0.js', 'src/1.js', 'src/3.js'),
  at: fc.nat(6),
  line: fc.constantFrom('// A note.', '// A note.', '', '', GUARD, 'eval(w);', 'sandbox(x);', undefined, undefined),
});
const substance = ({ run, usage, createdAt, ...rest }) => rest;

test('with agents that search, an incremental audit equals a fresh one after random changes', async () => {
  const { env, muster } = await setUp(searching);
  const { audit } = await clientOf(env);
  const fresh = await clientOf({ ...env, MUSTER_STORE: tempFolder() });
  const folder = tempFolder(START);
  const lines = Object.fromEntries(Object.entries(START).map(([path, text]) => [path, text.trimEnd().split('\n')]));
  const options = { unitFiles: 1, include: ['src/**'] };
  let last = await audit(folder, options);
  let movedForFree = 0;

  const property = fc.asyncProperty(change, async ({ path, at, line }) => {
    lines[path] ??= [];
    lines[path].splice(at % (lines[path].length + 1), ...(line === undefined ? [1] : [0, line]));
    if (lines[path].length > 0) writeFiles(folder, { [path]: `${lines[path].join('\n')}\n` });
    else rmSync(join(folder, path), { force: true });

    const before = last.report;
    const [incremental, expected] = await Promise.all([
      audit(folder, options),
      fresh.audit(folder, { ...options, fresh: true }),
    ]);
    last = incremental;
    const { report } = last;
    const unstored = (text) => JSON.stringify(substance(text)).replace(/(auditor|verifier|lead)-[0-9a-f]+/g, '$1');
    expect(JSON.parse(unstored(report))).toEqual(JSON.parse(unstored(expected.report)));
    expect(report.usage.calls + report.usage.reusedCalls).toBe(expected.report.usage.calls);
    const evidenceOf = ({ findings }) => JSON.stringify(findings.map(({ evidence }) => evidence));
    if (report.usage.calls === 0 && evidenceOf(report) !== evidenceOf(before)) movedForFree++;
  });
  // The folder carries each case's change into the next, so a case cannot be shrunk.
  await fc.assert(property, { seed: 4, numRuns: CASES, endOnFailure: true });

  expect(movedForFree).toBeGreaterThan(3);
  expect((await muster('replay', last.manifest.run, '--agents', '--json')).json.mismatch).toBeUndefined();
});

test("a re-audit stores no text twice, and keeps what it needs when the first run's folder goes", async () => {
  const { env, muster, model } = await setUp(searching);
  const { audit } = await clientOf(env);
  const folder = tempFolder({ ...START, 'src/0.js': 'const aRatherLongName = 1;\n'.repeat(100) });
  await audit(folder, { unitFiles: 1 });
  const { manifest, report } = await audit(folder, { unitFiles: 1 });
  const journal = join(env.MUSTER_STORE, 'runs', manifest.run, 'journals', report.findings[0].sources[0]);
  expect(readFileSync(join(journal, '00000.json'), 'utf8').match(/aRatherLongName = 1;\\n/)).toBeNull();

  expect((await muster('gc', '--keep', '1', '--older-than', '0', '--json')).json.runs).toHaveLength(1);
  const bundle = join(tempFolder(), 'run.muster');
  await muster('export', manifest.run, '--out', bundle);
  expect((await muster('replay', bundle, '--agents')).code).toBe(0);
  const paid = model.requests.length;
  await audit(folder, { unitFiles: 1 });
  expect(model.requests).toHaveLength(paid);
});
