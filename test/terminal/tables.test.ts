import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { kinds } from '../../src/kinds/index.ts';
import { rowOf } from '../../src/record/summary.ts';
import { renderCheckup } from '../../src/terminal/checkup.ts';
import { renderEstimate } from '../../src/terminal/estimate.ts';
import { renderRuns } from '../../src/terminal/runs.ts';

const createdAt = '2026-01-01T00:00:00Z';
const runs = [
  {
    run: 'k3x-audit',
    kind: 'audit',
    status: 'complete',
    findings: 12,
    createdAt,
    playbook: '安全',
    path: '/code/shop',
  },
  { run: '9qd-question', kind: 'question', status: 'paused', findings: 3, createdAt, playbook: 'ask', path: '/code/x' },
];
const listed = (look) =>
  renderRuns(
    runs.map((run) => rowOf({ kinds }, run)),
    { color: false, ...look },
    Date.parse(createdAt) + 5000,
  ).split('\n');

test("in a pipe a row keeps to one line, wide characters line up, and a question's notes are no findings", () => {
  expect(listed({ width: 30 })).toEqual([
    'RUN           STATUS    FINDINGS  AGE  PLAYBOOK  PATH',
    'k3x-audit     complete  12        5s   安全      /code/shop',
    '9qd-question  paused    -         5s   ask       /code/x',
    '',
  ]);
});

test('on a narrow terminal the columns that do not fit go on under the rest', () => {
  expect(listed({ width: 40, isTerminal: true }).slice(0, 4)).toEqual([
    'RUN           STATUS    FINDINGS  AGE',
    '  PLAYBOOK  PATH',
    'k3x-audit     complete  12        5s',
    '  安全      /code/shop',
  ]);
});

test('a value wider than the terminal is folded, not cut', () => {
  const value = `/${'folder/'.repeat(12)}`;
  const checks = [{ name: 'Temporal', status: 'ok', detail: 'It answers on its port.' }];
  const checkup = { version: '1', checks, settings: [{ name: 'store', value, source: 'default' }] };
  const text = renderCheckup(checkup, { color: false, width: 30, isTerminal: true });
  expect(Math.max(...text.split('\n').map((line) => stringWidth(line)))).toBe(30);
  expect(text.replace(/\s/g, '')).toContain(value);
});

test('a dry run gives each unit one line', () => {
  const units = [{ tokens: 2700, files: ['a.js', 'b.js', 'c.js'] }];
  const excluded = [{ reason: 'excluded by the playbook' }];
  const range = { likely: { tokens: 1, usd: null }, least: { tokens: 1, usd: null }, most: { tokens: 2, usd: null } };
  const estimate = { kind: 'audit', playbook: 'bugs', units, excluded, files: 3, sourceTokens: 2700, ...range };
  const text = renderEstimate(estimate, kinds.audit.wording, { color: false, width: 80 });
  expect(text).toContain('\n   2.7k  a.js and 2 more files\n  --json lists every file.\n');
  expect(text).toContain('excluded 1 × by the playbook');
});
