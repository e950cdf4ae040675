import { expect, test } from 'vitest';
import { nextEpoch } from '../../src/contracts/protocol/run-state.ts';

test('a new epoch keeps what was spent, and forgets that a model has answered and succeeded', () => {
  const spent = { tokens: 100, usd: 1 };

  const next = nextEpoch({ epoch: 1, status: 'incomplete', spent, answered: true, hasSucceeded: true });

  expect(next).toMatchObject({ epoch: 2, status: 'running', spent, answered: false });
  expect(next.hasSucceeded).toBeUndefined();
});
