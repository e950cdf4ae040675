import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { honestModel, playbookFile, sourceFiles } from '../support/audit.ts';
import { call, useMuster } from '../support/muster.ts';
import { tempRepository } from '../support/repository.ts';

const setUp = useMuster();
const UNITS = 200;
const FAULTY_SHARE = 0.3;
const PLACES = 10;
const FULL_MS = 6000;

function auditOf(repository, concurrency) {
  return [
    'audit',
    repository,
    '--playbook',
    playbookFile(),
    '--unit-files',
    '1',
    '--concurrency',
    concurrency,
    '--json',
  ];
}

const FAULTS = [
  () => ({ status: 429 }),
  () => ({ status: 500 }),
  () => ({ cut: true }),
  ({ calls: [{ name, arguments: whole }] }) => call(name, JSON.stringify(whole).slice(0, -9)),
];

/** Goes by the request and how often it has come, so the same calls fail whatever their order. */
function unreliable(counts, seed) {
  const sent = new Map();
  return (request) => {
    const key = JSON.stringify(request.body.messages);
    sent.set(key, (sent.get(key) ?? 0) + 1);
    const dice = createHash('sha256')
      .update(`${seed} ${sent.get(key)} ${key}`)
      .digest();
    if (dice[0] >= 256 * FAULTY_SHARE) return honestModel(request);
    counts.faulty++;
    return FAULTS[dice[1] % FAULTS.length](honestModel(request));
  };
}

test('with 30% of replies faulty, 200 units give the findings of a clean audit', async () => {
  const repository = tempRepository(sourceFiles(UNITS));
  const counts = { faulty: 0 };
  const [clean, faulty] = [await setUp(honestModel), await setUp(unreliable(counts, 1))];

  const expected = await clean.muster(...auditOf(repository, '32'));
  const { code, json } = await faulty.muster(...auditOf(repository, '32'));

  expect(counts.faulty / faulty.model.requests.length).toBeGreaterThan(0.25);
  expect(code).toBe(0);
  const summaryForLead = ({ findings }) => findings.map(({ id, status, evidence }) => ({ id, status, evidence }));
  expect(summaryForLead(json)).toHaveLength(67);
  expect(summaryForLead(json)).toEqual(summaryForLead(expected.json));
  expect(json.coverage).toEqual(expected.json.coverage);
});

// A slow machine can only lower the count. Agents that each retried by themselves would be refused three times over.
test('a server that stays full is not asked again and again', async () => {
  const counts = { held: 0, refused: 0 };
  let [isFull, emptied] = [true, undefined];
  const { muster } = await setUp(async (request) => {
    emptied ??= sleep(FULL_MS).then(() => {
      isFull = false;
    });
    if (isFull && counts.held === PLACES) {
      counts.refused++;
      return { status: 429 };
    }
    counts.held += Number(isFull);
    await emptied;
    return honestModel(request);
  });

  const { code, json } = await muster(...auditOf(tempRepository(sourceFiles(UNITS)), '100'));

  expect(code).toBe(0);
  expect(json.findings).toHaveLength(67);
  expect(counts.refused).toBeLessThan(100);
});
