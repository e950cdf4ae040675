import { expect, test } from 'vitest';
import { planUnits } from '../../src/plan/units.ts';

const LIMITS = { files: 10, tokens: 16_000 };
const files = Array.from({ length: 600 }, (_, n) => {
  const padded = String(n).padStart(3, '0');
  return { path: `src/${Math.floor(Math.sqrt(n)) + 10}/${padded}.js`, bytes: 400, lines: 10 };
});
const plan = async (list) =>
  (
    await planUnits(
      undefined,
      list.map((file) => ({ path: file.path, files: [file] })),
      LIMITS,
    )
  ).map(({ spans }) => spans.map(({ path }) => path));

test('every file is in one unit, and no two neighbouring units would fit in one', async () => {
  const units = await plan(files);

  expect(units.flat()).toEqual(files.map(({ path }) => path));
  expect(Math.max(...units.map((unit) => unit.length))).toBe(LIMITS.files);
  expect(units.slice(1).filter((unit, index) => unit.length + units[index].length <= LIMITS.files)).toEqual([]);
});

test('removing a file changes only a few units', async () => {
  const known = new Set((await plan(files)).map(String));

  for (let index = 0; index < files.length; index += 37) {
    const changed = (await plan(files.toSpliced(index, 1))).filter((unit) => !known.has(String(unit)));
    expect(changed.length).toBeLessThanOrEqual(4);
  }
});
