import { truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { mergePairs } from '../../../src/findings/causes.ts';
import { pathFinder } from '../../../src/kinds/audit/alerts/paths.ts';
import { readAlertFiles } from '../../../src/kinds/audit/alerts/read.ts';
import { tempFolder } from '../../support/repository.ts';
import { alertAt, sarifFile, savedAs, scannerRun } from '../../support/sarif.ts';

const FILES = ['app.py', 'src/app.py', 'src/a b.py', 'src/100%25.py'];
const target = { folder: '/home/me/mono/shop', prefix: 'shop/', has: (path) => FILES.includes(path) };

test.each([
  [
    ['src/app.py', './app.py', 'src/a%20b.py', 'src/100%25.py'],
    ['src/app.py', 'app.py', 'src/a b.py', 'src/100%25.py'],
  ],
  [
    ['shop/src/app.py', 'other/app.py', 'app.py'],
    ['src/app.py', '../other/app.py', '../app.py'],
  ],
  [['mono/shop/app.py'], ['app.py']],
  [
    ['src\\app.py', '.\\app.py'],
    ['src/app.py', 'app.py'],
  ],
  [
    ['file:///home/me/mono/shop/app.py', '/home/me/mono/shop/old/app.py', '/usr/lib/app.py'],
    ['app.py', 'old/app.py', '/usr/lib/app.py'],
  ],
  [
    ['file:///ci/work/src/app.py', '/ci/work/app.py', '/ci/work/old/app.py'],
    ['src/app.py', 'app.py', 'old/app.py'],
  ],
  [
    ['file:///c%3A/Users/me/shop/src/a%20b.py', 'C:\\Users\\me\\shop\\app.py'],
    ['src/a b.py', 'app.py'],
  ],
  [['old/app.py'], ['old/app.py']],
  [['file:///home/me/mono/app.py'], ['/home/me/mono/app.py']],
])('the paths of one run share a root: %j', (uris, expected) => {
  expect(uris.map(pathFinder(uris, target))).toEqual(expected);
});

test('rules, messages and files are found however they are referred to', async () => {
  const rule = {
    id: 'py/sql',
    messageStrings: { tainted: { text: 'The query depends on [{0}](1).' } },
    properties: { tags: ['external/cwe/cwe-089'], 'security-severity': '9.1' },
  };
  const step = (uri) => ({ location: alertAt(uri, 2).locations[0] });
  const byIndex = {
    rule: { index: 0, toolComponent: { index: 0 } },
    message: { id: 'tainted', arguments: ['a parameter'] },
    locations: [{ physicalLocation: { artifactLocation: { index: 0 }, region: { startLine: 7, endLine: null } } }],
    codeFlows: [{ threadFlows: [{ locations: [step('in.py'), step('db.py')] }] }],
  };
  const first = scannerRun([byIndex], {
    tool: { driver: { name: 'Query' }, extensions: [{ name: 'pack', rules: [rule] }] },
    artifacts: [{ location: { uri: 'db.py', uriBaseId: 'SRC' } }],
    originalUriBaseIds: { SRC: { uri: 'src/', uriBaseId: 'ROOT' }, ROOT: { uri: 'file:///work/' } },
  });
  const second = scannerRun(
    [alertAt('a.js', undefined, { ruleId: undefined, ruleIndex: 0 }), alertAt('a.js', 1, { kind: 'pass' })],
    { tool: { driver: { name: 'Lint', rules: [{ id: 'semi', defaultConfiguration: { level: 'note' } }] } } },
  );
  const text = `\uFEFF${JSON.stringify({ version: '2.1.0', runs: [first, second] })}`;

  for (const bytes of [Buffer.from(text), Buffer.from(text, 'utf16le')]) {
    expect(await readAlertFiles([savedAs(bytes)])).toMatchObject([
      {
        tool: 'Query',
        alerts: [
          {
            rule: { id: 'py/sql' },
            message: 'The query depends on a parameter.',
            severity: 'critical',
            cwe: 89,
            place: { uri: 'file:///work/src/db.py', startLine: 7 },
            flow: [{ uri: 'in.py' }, { uri: 'db.py' }],
          },
        ],
      },
      {
        tool: 'Lint',
        alerts: [{ rule: { id: 'semi' }, severity: 'low', place: { uri: 'a.js', startLine: undefined } }],
      },
    ]);
  }
});

test('what is not SARIF, or is too much, is refused with its cause', async () => {
  const huge = savedAs('');
  truncateSync(huge, 101 * 1024 ** 2);
  const cases = [
    [savedAs(''), 'it is empty'],
    [savedAs('{"runs": [{'), 'not whole JSON'],
    [savedAs('{\n<<<<<<< HEAD\n}'), 'scan.sarif:2: this line marks a git conflict'],
    [savedAs('{"results": [], "errors": []}'), 'JSON but not SARIF'],
    [savedAs('{"version": "1.0.0", "runs": []}'), 'is SARIF 1.0.0'],
    [sarifFile(scannerRun(null)), 'runs.0.results: it has no list of results'],
    [sarifFile(scannerRun(Array(20_001).fill({}))), 'over 20,000 alerts'],
    [huge, 'limit of 100 MB'],
    [tempFolder(), 'is not a file'],
    ['missing.sarif', 'cannot be read (ENOENT)'],
  ];

  for (const [file, cause] of cases) await expect(readAlertFiles([file])).rejects.toThrow(cause);
});

test("a merged finding has the severity that its verifier gave, not that of its unrated twin's scanner", () => {
  const alert = (id, severity, verdict) => ({
    id,
    severity,
    verdict,
    title: id,
    explanation: '',
    evidence: [],
    absences: [],
    sources: [],
  });
  const findings = [alert('kept', 'low', { severity: 'low' }), alert('twin', 'high', {})];

  expect(mergePairs(findings, [['twin', 'kept']])).toMatchObject([{ id: 'kept', severity: 'low' }]);
});
