import { expect, test } from 'vitest';
import { matchFindings, targetsOf } from '../../src/eval/label-matching.ts';

const manifest = {
  run: 'r',
  snapshot: { origin: { path: '/repo/app', prefix: 'app/' } },
  request: { playbook: { kind: 'audit', checks: [{ id: 'sql', cwe: 89 }, { id: 'other' }] } },
};
const at = (startLine, endLine = startLine) => ({ startLine, endLine });
const label = (more) => ({ path: 'a.js', lines: at(1), checks: ['sql'], cwes: [], real: true, ...more });
const targets = (...labels) => targetsOf(labels.map(label), manifest, [{ path: 'a.js', lines: 20 }]);
const finding = (check, ...places) => ({ check, evidence: places.map((place) => ({ path: 'a.js', ...place })) });

test('a label is put in the terms of the run', () => {
  const found = targets(
    { path: 'app/a.js', lines: null },
    { path: '/repo/app/a.js', checks: [], cwes: [89] },
    { checks: [], cwes: [639] },
    { checks: ['boundary'] },
  );

  expect(found[0]).toMatchObject({ path: 'a.js', ...at(1, 20) });
  expect(found.map(({ checks }) => checks)).toEqual([['sql'], ['sql'], ['sql', 'other'], []]);
});

test('labels that are about other files or checks are refused, not scored as misses', () => {
  expect(() => targets({ path: 'b.js' }, { lines: at(21) })).toThrow(/b.js is not there\n.*a.js has no line 21/);
  expect(() => targets({ checks: ['boundary'] })).toThrow('one of: sql, other');
});

test('a finding counts for one label, by its anchor first, and never by nearness, a guard or another check', () => {
  const labelled = targets({ lines: at(3) }, { lines: at(5) }, { lines: at(9) });
  const findings = [
    finding('sql', at(9), at(3)),
    finding('sql', at(1, 20)),
    finding('sql', at(15), at(5)),
    finding('sql', at(4)),
    finding('sql', at(15), { ...at(5), role: 'guard' }),
    finding('other', at(5)),
  ];

  const matches = matchFindings(findings, labelled);

  expect(findings.map((each) => matches.get(each)?.startLine ?? null)).toEqual([9, 3, 5, null, null, null]);
});

test("a finding's own CWE matches a label under any check", () => {
  const findings = [89, 20].map((cwe) => ({ ...finding('other', at(1)), cwe }));

  expect([...matchFindings(findings, targets({ checks: [], cwes: [89] })).keys()]).toEqual([findings[0]]);
});
