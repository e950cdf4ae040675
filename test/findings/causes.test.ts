import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeByCause, mergePairs, withCandidates, withSites } from '../../src/findings/causes.ts';
import { idsOf } from '../../src/findings/identity.ts';
import { describeSpan } from '../../src/findings/spans.ts';

const at = (path, line, role?) => ({ path, startLine: line, endLine: line, quote: 'q', role });
const report = (id, evidence, more = {}) => ({
  id,
  lineHash: id,
  check: 'sql',
  severity: 'high',
  title: id,
  explanation: '',
  status: 'unverified',
  absences: [],
  evidence,
  sources: [`agent of ${id}`],
  ...more,
});
const flaw = report('F-query', [at('db.js', 5)]);

test('a report that blames the line of another joins it, with its id and its place', () => {
  const [merged, ...others] = mergeByCause([report('F-route', [at('route.js', 2), at('db.js', 5, 'sink')]), flaw]);

  expect(others).toEqual([]);
  expect(idsOf(merged)).toEqual(['F-query', 'F-route']);
  expect(merged.sites.map(describeSpan)).toEqual(['db.js:5', 'route.js:2']);
});

test.each([
  ['the next line', report('F-2', [at('db.js', 6)])],
  ['another class', report('F-2', [at('db.js', 5)], { check: 'leak' })],
  ['a shared source', report('F-2', [at('route.js', 2), at('db.js', 5, 'source')])],
  ['one author', report('F-2', [at('route.js', 2), at('db.js', 5, 'sink')], { sources: flaw.sources })],
])('%s makes no merge', (_, other) => {
  expect(mergeByCause([flaw, other])).toHaveLength(2);
});

test.each([215, 942])('a later report of class %i on the same line takes no id from the first', (cwe) => {
  const first = { ...flaw, cwe: 489 };
  const [kept, added] = mergeByCause([first, { ...flaw, cwe, title: 'Another flaw', sources: ['later'] }]);

  expect(kept).toEqual(first);
  expect(added.id).not.toBe(first.id);
});

test('a flaw with no precondition gains none from a report that is merged into it', () => {
  const other = report('F-2', [at('db.js', 6)], { preconditions: 'The PIN is known.' });
  const [merged] = mergePairs([{ ...flaw, explanation: 'Anyone can.' }, other], [['F-2', flaw.id]]);

  expect(merged.preconditions).toBeUndefined();
});

test("a rule's match is taken up only by a finding of its class that cites it", () => {
  const match = (id, line, check) => report(id, [at('db.js', line)], { check, status: 'candidate' });
  const all = withCandidates([flaw], [match('F-a', 5, 'sql'), match('F-b', 5, 'leak'), match('F-c', 6, 'sql')]);

  expect(all.map(idsOf)).toEqual([['F-query', 'F-a'], ['F-b'], ['F-c']]);
});

test('whichever merges models ask for, every id and every place is kept once', () => {
  const findings = [1, 2, 3, 4, 5].map((n) => report(`F-${n}`, [at('a.js', n)]));
  const id = fc.constantFrom(...findings.map((each) => each.id), 'F-unknown');
  const property = fc.property(fc.array(fc.tuple(id, id), { maxLength: 8 }), (pairs) => {
    const merged = mergePairs(findings, pairs);
    expect(merged.flatMap(idsOf).sort()).toEqual(findings.flatMap(idsOf));
    expect(merged.flatMap((each) => withSites([each]).map(({ startLine }) => startLine)).sort()).toEqual([
      1, 2, 3, 4, 5,
    ]);
  });
  fc.assert(property, { seed: 14 });
});
