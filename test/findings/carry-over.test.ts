import { expect, test } from 'vitest';
import { CarryOver } from '../../src/findings/carry-over.ts';
import { quoteSpan } from '../../src/findings/evidence.ts';
import { identify } from '../../src/findings/identity.ts';
import { openSnapshot } from '../../src/workspace/snapshot/open.ts';
import { tempFolder } from '../support/repository.ts';
import { snapshotOf } from '../workspace/support.ts';

test('a finding on a line that is masked only now gets the id and the quote that it has today', async () => {
  const { storage, ref, snapshot } = await snapshotOf(tempFolder({ 'run.sh': 'mysql -uroot -phunter2 $1\n' }));
  const former = await openSnapshot(storage, { ...ref, masking: undefined });
  const span = { path: 'run.sh', startLine: 1, endLine: 1 };
  const findingIn = async (source) => ({
    check: 'c',
    ...(await identify(source, 'c', span)),
    evidence: [await quoteSpan(source, span)],
  });
  const [before, today] = [await findingIn(former), await findingIn(snapshot)];
  await former.close();

  expect(before.evidence[0].quote).toContain('hunter2');
  expect(before.id).not.toBe(today.id);
  expect(await new CarryOver(snapshot).finding(before)).toEqual(today);
});
