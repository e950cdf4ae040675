import { expect, test } from 'vitest';
import { VersionedCache } from '../../src/client/inspect/versioned-cache.ts';
import { sum } from '../../src/contracts/collections.ts';
import { browseFiles, browseFindings, mapCoverage, pageOf } from '../../src/reports/browse.ts';

const pathOf = (n) => `packages/p${n % 40}/src/d${n % 7}/f${n}.js`;
const files = Array.from({ length: 20_000 }, (_, n) => ({
  path: pathOf(n),
  status: n === 19_999 ? 'failed' : 'reviewed',
}));
const findings = Array.from({ length: 5000 }, (_, n) => ({
  id: `F-${n}`,
  check: n % 2 ? 'xss' : 'eval',
  severity: n < 100 ? 'high' : 'low',
  status: n % 10 ? 'confirmed' : 'unverified',
  title: 'A flaw',
  evidence: [{ path: pathOf(n), startLine: 3, endLine: 3 }],
}));
const report = { findings, dropped: [{ ...findings[0], id: 'F-gone', by: 'verifier' }], coverage: { files } };

test('findings are filtered and paged', () => {
  const browse = (filter) => browseFindings(report, { limit: 50, ...filter });
  expect(browse({})).toMatchObject({ total: 5000, items: { length: 50 } });
  expect(browse({ severity: 'high', check: 'eval', standing: 'unverified' }).total).toBe(10);
  expect(browse({ text: 'FLAW /f4321.js' }).items).toMatchObject([{ id: 'F-4321', place: `${pathOf(4321)}:3` }]);
  expect(browse({ standing: 'dropped' }).items).toMatchObject([{ id: 'F-gone', standing: 'dropped' }]);
  expect(pageOf([1, 2, 3], { offset: 9, limit: 2 })).toMatchObject({ offset: 2, items: [3] });
});

test('one gap among 20,000 files comes first, on the map and in the list', () => {
  const regions = mapCoverage(report, '');
  expect(regions).toHaveLength(40);
  expect(regions[0]).toMatchObject({ folder: 'packages/p39/src/', gaps: 1 });
  expect(sum(regions, (region) => region.files)).toBe(20_000);
  expect(mapCoverage(report, 'packages/p39/src/')).toHaveLength(7);
  expect(browseFiles(report, { folder: '', limit: 50 }).items[0].path).toBe(pathOf(19_999));
});

test('a kept value is made once for each version, and a failure is not kept', async () => {
  const kept = new VersionedCache();
  await expect(kept.exact('a', () => Promise.reject(new Error('down')))).rejects.toThrow('down');
  expect(await kept.exact('a', async () => 1)).toBe(1);
  expect(await kept.exact('a', async () => 2)).toBe(1);
  expect(await kept.recent('b', async () => 3)).toBe(3);
});
