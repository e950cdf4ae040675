import fc from 'fast-check';
import { expect, test } from 'vitest';
import { orderUnits } from '../../../src/kinds/migration/plan/order.ts';

const indexOf = (imports) => ({ dependenciesOf: (path) => imports[path] ?? [] });

test('a unit comes after those that it imports, unless a rule says otherwise', () => {
  const [units, index] = [[['a'], ['b'], ['c']], indexOf({ a: ['c'], c: ['b'] })];

  expect(orderUnits(units, [], index).units.flat()).toEqual(['b', 'c', 'a']);
  expect(orderUnits(units, [{ files: ['b'], after: ['a'] }], index).units.flat()).toEqual(['c', 'a', 'b']);
});

test('the rule that would close a cycle is set aside, and the others hold', () => {
  const rules = [
    { files: ['a'], after: ['b'] },
    { files: ['b'], after: ['c'] },
    { files: ['c'], after: ['a'] },
  ];

  expect(orderUnits([['a'], ['b'], ['c']], rules)).toMatchObject({
    units: [['c'], ['b'], ['a']],
    remarks: ['Set aside, since it would close a cycle: c after a.'],
  });
});

test('whatever the imports and rules, every unit is placed once, and waits only for earlier ones', () => {
  const names = [...'abcdefg'];
  const some = fc.subarray(names, { minLength: 1, maxLength: 3 });
  const imports = fc.dictionary(fc.constantFrom(...names), some);
  const rules = fc.array(fc.record({ files: some, after: some }), { maxLength: 5 });

  fc.assert(
    fc.property(imports, rules, (graph, order) => {
      const given = names.map((name) => [name]);
      const { units, waits } = orderUnits(given, order, indexOf(graph));
      const placeOf = (path) => units.flat().indexOf(path);
      expect(units.flat().toSorted()).toEqual(names);
      for (const { files, on } of waits)
        expect(Math.min(...files.map(placeOf))).toBeGreaterThan(Math.max(...on.map(placeOf)));
    }),
    { seed: 15, numRuns: 500 },
  );
});
