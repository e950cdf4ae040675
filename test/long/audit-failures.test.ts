import { expect, test } from 'vitest';
import { honestModel, isAuditOf, placesOf, playbookFile, sourceFiles, statusesOf } from '../support/audit.ts';
import { call, useMuster } from '../support/muster.ts';
import { tempRepository } from '../support/repository.ts';

const setUp = useMuster();
const audit = (files, ...more) => ['audit', tempRepository(files), '--playbook', playbookFile(), '--json', ...more];

test('failed units give exit 3, each with its reason, and resume redoes only those', async () => {
  const faults = {
    'src/f001.js': () => ({ text: 'Looks clean to me.' }),
    'src/f003.js': () => ({ finish: 'content_filter' }),
    'src/f004.js': () => call('search', { pattern: 'again' }),
    'src/f005.js': () => call('submit_result', '{"summary": "cut'),
    'src/f007.js': () =>
      call('submit_result', { summary: 'Too dull.', skipped: [{ path: 'src/f007.js', reason: 'dull' }] }),
    'src/f008.js': () => call('submit_result', { summary: 'Found one.', issues: [{}] }),
  };
  let isBroken = true;
  const { muster, model } = await setUp((request) => {
    const fault = isBroken && request.role === 'auditor' && faults[request.files[0].path];
    return fault ? fault() : honestModel(request);
  });

  const first = await muster(...audit(sourceFiles(10), '--unit-files', '1', '--fail-on', 'low'));

  expect(first.code).toBe(3);
  expect(first.json).toMatchObject({ status: 'incomplete', gaps: ['6 files failed.'] });
  expect(first.json.coverage.files.filter(({ status }) => status === 'failed').map(({ reason }) => reason)).toEqual([
    expect.stringContaining('answered in prose'),
    expect.stringContaining('refused'),
    expect.stringContaining('kept repeating'),
    expect.stringContaining('kept repeating'),
    'the auditor skipped it: dull',
    expect.stringContaining('kept repeating'),
  ]);
  const searches = model.requests.filter((request) => isAuditOf(request, 'src/f004.js'));
  expect(searches.map(({ body }) => /repeating/.test(body.messages.at(-1).content)).slice(0, 5)).toEqual([
    false,
    false,
    false,
    true,
    true,
  ]);

  isBroken = false;
  const before = model.requests.length;
  const second = await muster('resume', 'last', '--json');

  expect(second).toMatchObject({ code: 1 });
  expect(second.json.status).toBe('complete');
  expect(placesOf(second.json.findings)).toEqual(['src/f000.js:2', 'src/f003.js:2', 'src/f006.js:2', 'src/f009.js:2']);
  const redone = model.requests.slice(before).filter(({ role }) => role !== 'lead');
  expect(redone.map(({ role, files }) => `${role} ${files[0].path}`).sort()).toEqual([
    ...Object.keys(faults).map((path) => `auditor ${path}`),
    'verifier src/f003.js',
  ]);
  expect(second.json.usage.calls).toBe(model.requests.length);
});

test('a unit that overflows the window is split until all of it is reviewed, and passing faults are retried', async () => {
  const seen = new Set();
  const { muster } = await setUp((request) => {
    const lines = request.files.flatMap((file) => file.lines).length;
    if (request.role === 'auditor' && lines > 60) {
      return { status: 400, body: { error: { code: 'context_length_exceeded', message: 'Too long.' } } };
    }
    if (request.role === 'auditor' || seen.has(request.brief)) return honestModel(request);
    seen.add(request.brief);
    return request.role === 'lead' ? { cut: true } : { status: 429, headers: { 'retry-after-ms': '50' } };
  });

  const { code, json } = await muster(
    ...audit({ 'long.js': `${'pass();\n'.repeat(199)}eval(last);\n`, 'short.js': 'pass();\n' }),
  );

  expect(code).toBe(0);
  expect(statusesOf(json)).toEqual({ 'long.js': 'reviewed', 'short.js': 'reviewed' });
  expect(placesOf(json.findings)).toEqual(['long.js:200']);
  expect(json.usage.estimatedCalls).toBe(1);
});

test('when credit runs out the run pauses, and findings stay unverified until it is resumed', async () => {
  let hasCredit = false;
  const { muster, model } = await setUp((request) =>
    request.role === 'verifier' && !hasCredit
      ? { status: 429, body: { error: { code: 'insufficient_quota', message: 'No credit.' } } }
      : honestModel(request),
  );

  const paused = await muster(...audit(sourceFiles(30), '--concurrency', '2'));

  expect(paused.code).toBe(3);
  expect(paused.json).toMatchObject({ status: 'paused', dropped: [] });
  expect(paused.json.findings.map(({ status }) => status)).toEqual(Array(10).fill('unverified'));
  expect(model.requests.filter(({ role }) => role === 'verifier').length).toBeLessThanOrEqual(2);

  hasCredit = true;
  const resumed = await muster('resume', 'last', '--json');
  expect(resumed.code).toBe(0);
  expect(resumed.json.findings.map(({ status }) => status)).toEqual(Array(10).fill('confirmed'));
});

test('if the lead fails, code still writes the report', async () => {
  const { muster } = await setUp((request) => (request.role === 'lead' ? { status: 500 } : honestModel(request)));

  const { code, json } = await muster(...audit(sourceFiles(3)));

  expect(code).toBe(3);
  expect(json).toMatchObject({
    summary: '1 finding (1 high) in 3 files.',
    gaps: [expect.stringContaining('The lead failed')],
  });
});

test('a refused key and an unreachable server each get one message and exit 2', async () => {
  const refusing = await setUp(() => ({ status: 401, body: { error: { message: 'Bad key.' } } }), {
    OPENAI_API_KEY: 'wrong',
  });
  const gone = await setUp(honestModel);
  await gone.model.close();

  const results = await Promise.all(
    [refusing, gone].map(({ muster }) => muster('audit', tempRepository(sourceFiles(40)))),
  );

  for (const { code, stdout, stderr } of results) {
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr.match(/^error: .*muster resume/gm)).toHaveLength(1);
  }
  expect(results[0].stderr).toMatch(/key/);
  expect(results[1].stderr).toContain(gone.model.url);
});
