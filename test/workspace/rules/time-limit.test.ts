import { expect, test } from 'vitest';
import { withinTimeLimit } from '../../../src/workspace/rules/time-limit.ts';

test('work that only waited, as on a machine that slept, is run again and not called slow', () => {
  let tries = 0;
  const result = withinTimeLimit(() => {
    if (tries++ === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
    return { tries };
  });
  expect(result).toEqual({ tries: 2 });
});
