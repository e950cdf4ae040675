import { createHash, randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { code, codeBlock, inline } from '../../src/reports/markdown-text.ts';
import { formats, renderTerminal } from '../support/formats.ts';
import { cleanReport, finding, fullReport, reportSaying } from './samples.ts';

const HOSTILE = '\n# h\n```\n<img src="x"> ![i](u) @team https://example.com \x1b[2J\x9b\u202e';
const terminal = (report) => renderTerminal(report, { color: false, width: 120 });

describe.each(Object.entries({ terminal, md: formats.md, html: formats.html }))('%s', (_, render) => {
  test('calls a whole run with no findings clean', () => {
    expect(render(cleanReport())).toMatch(/Audit complete.*No findings\./s);
  });

  test.each([
    [{ mode: 'rules' }, /rules only.*No model was used/s],
    [{ status: 'cancelled' }, /Audit cancelled/],
    [{ gaps: ['A verifier failed.'] }, /Audit incomplete.*A verifier failed/s],
    [{ coverage: { files: [{ path: 'a.js', status: 'partial', reason: 'cut' }] } }, /Audit incomplete.*a\.js/s],
  ])('never lets %j look clean', (change, said) => {
    const text = render(cleanReport(change));
    expect(text).toMatch(said);
    expect(text).toContain('this is not a clean result');
  });
});

test.each(Object.entries(formats))('%s holds no raw control character', (_, render) => {
  const report = { ...reportSaying(HOSTILE), output: HOSTILE };
  expect(render(report).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
});

test('json gives back the same report', () => {
  const report = reportSaying(`${HOSTILE}\u{e0041}😀`);
  expect(JSON.parse(formats.json(report))).toEqual(report);
});

describe('md', () => {
  test('reads as the committed example', async () => {
    await expect(formats.md(fullReport())).toMatchFileSnapshot('expected/markdown.txt');
  });

  test.each([
    ['[a](b) <b>*c*</b> &amp; $x$', '\\[a\\](b) \\<b\\>\\*c\\*\\</b\\> \\&amp; \\$x\\$'],
    ['ask @team about #12 at www.example.com :tada:', 'ask `@team` about `#12` at `www.example.com` `:tada:`'],
    ['`https://example.com`', '`` `https://example.com` ``'],
    ['    - item\n===', '\\- item ==='],
    ['1. one', '1\\. one'],
  ])('keeps %j as text', (text, written) => expect(inline(text)).toBe(written));

  test('code cannot close its own fence', () => {
    expect(code('a``b')).toBe('```a``b```');
    expect(codeBlock(['````'])).toBe('`````text\n````\n`````');
  });

  test('no field can start markup', () => {
    const outsideCode = formats
      .md(reportSaying(HOSTILE))
      .replace(/^<details><summary>(?:1 finding|\w+ \(\d\))<\/summary>$|^<\/details>$/gm, '')
      .replace(/^(`{3,})text\n.*?\n\1$/gms, '')
      .replace(/\\.|(`+).+?(?<!`)\1(?!`)/g, '');
    expect(outsideCode).toContain('## Coverage');
    expect(outsideCode).not.toMatch(/[<[@`]|https:|^# h/m);
  });
});

describe('html', () => {
  test('holds every part of the report', () => {
    const page = formats.html(fullReport());
    const parts = ['1 unit failed', 'Orders can be read', 'SELECT * FROM', 'Nothing on the route', 'The host is fixed'];
    parts.push('admin port', 'Only the router', 'Not yet', 'logo.png', 'Bind it', 'rule matches', 'small-model');
    for (const part of parts) expect(page).toContain(part);
  });

  test('no field can add an element or an attribute', () => {
    const shape = (text) => formats.html(reportSaying(text)).replace(/"[^"]*"|(?<=>)[^<]+/g, '');
    expect(shape(`"' onclick="x"><script>alert(1)</script>`)).toBe(shape('plain'));
  });

  test('its policy allows its own style and nothing else', () => {
    const page = formats.html(fullReport());
    const [, style] = /<style>(.*)<\/style>/s.exec(page);
    const hash = createHash('sha256').update(style).digest('base64');
    expect(page).toContain(`"default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'"`);
    expect(page).not.toMatch(/<script|<link| src=| style=|href="[^#]/);
  });
});

describe('sarif', () => {
  const runOf = (report) => JSON.parse(formats.sarif(report)).runs[0];
  const notesOf = (run) => run.invocations[0].toolExecutionNotifications.map((note) => note.message.text).join('\n');

  test('a clean audit is one successful run with its rules', () => {
    expect(JSON.parse(formats.sarif(cleanReport()))).toMatchObject({
      version: '2.1.0',
      runs: [{ results: [], invocations: [{ executionSuccessful: true }] }],
    });
    expect(runOf(cleanReport()).tool.driver.rules).toMatchObject([
      {
        shortDescription: { text: 'Input reaches SQL unbound.' },
        help: { text: 'Input reaches SQL unbound. Bind it.' },
        properties: { 'security-severity': '8.0', tags: ['security', 'external/cwe/cwe-089'] },
      },
    ]);
  });

  test('a result is located from the top of the repository and fingerprinted by its source', () => {
    const evidence = [{ path: 'é x#1:.js', startLine: 3, endLine: 4, quote: 'q' }];
    const findings = [finding({ evidence, title: 'See [this](u) {0}' })];
    const [result] = runOf(cleanReport({ findings, target: { ...cleanReport().target, prefix: 'my app/' } })).results;
    expect(result.locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: 'my%20app/%C3%A9%20x%231%3A.js' },
      region: { startLine: 3, endLine: 4 },
    });
    expect(result.partialFingerprints).toEqual({ primaryLocationLineHash: findings[0].lineHash });
    expect(result.message.text).toContain('See \\[this\\](u) {{0}}');
  });

  test('an incomplete audit is unsuccessful and lists its gaps, and every result has a rule', () => {
    const run = runOf(fullReport({ checks: [{ id: 'leak', severity: 'low', description: 'x'.repeat(2000) }] }));
    expect(run.invocations[0].executionSuccessful).toBe(false);
    expect(notesOf(run)).toMatch(/1 unit failed.*src\/pay\.js is failed/s);
    const { rules } = run.tool.driver;
    expect(run.results.map(({ ruleIndex }) => rules[ruleIndex].id)).toEqual([
      'sql-injection/high',
      'leak/medium',
      'leak',
    ]);
    expect([rules[0].shortDescription.text.length, rules[0].fullDescription.text.length]).toEqual([1024, 1024]);
  });

  test('past 5,000 results the least severe are left out, and it says so', () => {
    const findings = [...Array(5001).fill(finding({ severity: 'low' })), finding({ severity: 'critical' })];
    const run = runOf(cleanReport({ findings }));
    expect([run.results.length, run.results[0].properties.severity]).toEqual([5000, 'critical']);
    expect(notesOf(run)).toMatch(/left out.*: 2\./);
    expect(run.invocations[0].executionSuccessful).toBe(false);
  });

  test('stays under 10 MB gzipped', () => {
    const findings = Array.from({ length: 5000 }, () => finding({ explanation: randomBytes(2700).toString('base64') }));
    expect(gzipSync(formats.sarif(cleanReport({ findings })), { level: 1 }).length).toBeLessThan(10_000_000);
  });
});
