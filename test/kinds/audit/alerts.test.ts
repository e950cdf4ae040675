import { expect, test } from 'vitest';
import { Report } from '../../../src/contracts/report.ts';
import { call, useMuster } from '../../support/muster.ts';
import { tempRepository } from '../../support/repository.ts';
import { alertAt, sarifFile, scannerRun } from '../../support/sarif.ts';

const setUp = useMuster();
const SECRET = 'correct-horse-battery-9';
const GUARD = 'if (!/^\\d+$/.test(n)) return;';

function verifier({ role, brief }) {
  if (role === 'lead') return call('submit_decision', { summary: 'Done.' });
  const verdicts = [...brief.matchAll(/<finding id="([^"]+)".*? at (\S+):\d/gs)].map(([, id, path]) => ({
    id,
    verdict: ['guarded.js', 'hunch.js'].includes(path) ? 'refuted' : 'confirmed',
    reason: 'So it is.',
    evidence: path === 'guarded.js' ? [{ path, quote: GUARD }] : [],
  }));
  return call('submit_verdicts', { verdicts });
}

test("every alert gets an outcome, and goes back out under its scanner's rule and fingerprint", async () => {
  const repository = tempRepository({
    'real.js': 'eval(a);\n',
    'guarded.js': `${GUARD}\neval(n);\n`,
    'hunch.js': 'eval(h);\n',
    'changed.js': 'safe(c);\n',
    'config.js': `\nconst password = "${SECRET}";\n`,
  });
  const cwe = { properties: { tags: ['CWE-95: Eval Injection'] } };
  const lint = scannerRun([
    alertAt('real.js', 1, cwe),
    alertAt('guarded.js', 2, { partialFingerprints: { primaryLocationLineHash: 'abc:1' } }),
    alertAt('hunch.js', 1),
    alertAt('changed.js', 1, {}, { region: { startLine: 1, snippet: { text: 'eval(c);' } } }),
    alertAt('gone.js', 1),
    alertAt('config.js', undefined, { ruleId: 'secret', message: { text: `Found ${SECRET}` } }),
  ]);
  const other = scannerRun([alertAt(`file://${repository}/real.js`, 1, { ...cwe, ruleId: 'B307' })], {
    tool: { driver: { name: 'Other' } },
  });
  const { muster, model } = await setUp(verifier);

  const { code, json, stdout } = await muster(
    'audit',
    repository,
    '--alerts',
    sarifFile(lint),
    '--alerts',
    sarifFile(other, scannerRun([], { automationDetails: { id: 'python/' } })),
    '--json',
  );
  const { runs } = (await muster('report', 'last', '--format', 'sarif')).json;

  const { alerts, findings, dropped } = Report.parse(json);
  expect(code).toBe(3);
  expect(alerts.map(({ path, outcome }) => `${path} ${outcome}`)).toEqual([
    'real.js confirmed',
    'guarded.js refuted',
    'hunch.js unsure',
    'changed.js not_judged',
    'gone.js not_judged',
    'config.js confirmed',
    'real.js confirmed',
  ]);
  expect(alerts[6].finding).toBe(alerts[0].finding);
  expect(findings).toHaveLength(3);
  expect(dropped).toMatchObject([{ id: alerts[1].finding, verdict: { evidence: [{ quote: GUARD }] } }]);
  expect(model.requests.filter(({ role }) => role === 'auditor')).toEqual([]);
  expect(stdout + JSON.stringify(model.requests.map(({ body }) => body))).not.toContain(SECRET);
  expect(runs.map(({ tool, results }) => [tool.driver.name, results.length])).toEqual([
    ['Lint', 6],
    ['Other', 1],
    ['Lint', 0],
  ]);
  expect(runs.map(({ automationDetails }) => automationDetails?.id)).toEqual([undefined, undefined, 'python/']);
  expect(runs[0].results.filter(({ suppressions }) => suppressions)).toMatchObject([
    {
      ruleId: 'no-eval',
      partialFingerprints: { primaryLocationLineHash: 'abc:1' },
      suppressions: [{ justification: 'So it is.' }],
    },
  ]);
});
