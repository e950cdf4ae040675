import fc from 'fast-check';
import { expect, test } from 'vitest';
import { globFor } from '../../src/contracts/paths.ts';
import { globMatcher } from '../../src/workspace/globs.ts';

const name = fc
  .string({ unit: fc.constantFrom(...'ab.,-^$ #[]{}()?!+@|*é"'), minLength: 1, maxLength: 5 })
  .filter((text) => !/^\.+$/.test(text));
const path = fc.array(name, { minLength: 1, maxLength: 2 }).map((names) => names.join('/'));

test('the glob for a path matches that path, and no other file', () => {
  fc.assert(
    fc.property(path, path, (own, other) => {
      const matches = globMatcher([globFor(own)]);
      expect([matches(own), matches(`x/${own}`), matches(other)]).toEqual([
        true,
        false,
        `${other}/`.startsWith(`${own}/`),
      ]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
