import { expect, test } from 'vitest';
import { baselineOf } from '../../src/findings/compare.ts';
import { stillValid } from '../../src/kinds/audit/dismissals.ts';
import { NotInBundle } from '../../src/workspace/snapshot/bundled.ts';

/** A file whose text is null is listed but not held, as in a bundle. */
const sourceOf = (texts) => ({
  files: Object.keys(texts).map((path) => ({ path })),
  file: (path) => (path in texts ? { path } : undefined),
  async read(path) {
    if (texts[path] === null) throw new NotInBundle(path);
    return { lines: texts[path].split('\n') };
  },
});

test.each([
  ['deleted', { 'old.js': 'eval(a);', 'new.js': 'parse(a);' }, ['F-1']],
  ['renamed', { 'old.js': '', 'new.js': 'begin();\n  eval( a );' }, []],
  ['perhaps renamed', { 'old.js': '', 'new.js': null }, []],
])('whether the code of a file that was %s has changed', async (_, texts, changed) => {
  const findings = [{ id: 'F-1', lineHash: 'h:1', evidence: [{ path: 'a.js', quote: 'eval(a);' }] }];
  const earlier = { findings, usage: {}, coverage: { files: [{ path: 'a.js' }, { path: 'old.js' }] } };

  expect((await baselineOf(earlier, sourceOf(texts))).changed).toEqual(changed);
});

test('a dismissal does not pass from a deleted line to its twin', async () => {
  const file = { dismissals: [{ id: 'F-1', cited: [{ path: 'a.js', code: 'eval(a);', times: 2 }] }], lessons: [] };
  const lapsedIn = async (text) => (await stillValid(file, sourceOf({ 'a.js': text }))).lapsed;

  expect(await lapsedIn('eval(a);\neval(a);')).toEqual([]);
  expect(await lapsedIn('eval(a);')).toEqual(['F-1']);
});
