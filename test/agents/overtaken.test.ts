import { expect, test } from 'vitest';
import { FencedError } from '../../src/store/journal.ts';
import { planAudit } from '../support/agents.ts';
import { honestModel, sourceFiles } from '../support/audit.ts';
import { until } from '../support/muster.ts';

test("an attempt that was given up before it began leaves the live one's call alone", async () => {
  let isHeld = true;
  const { model, tasks, run } = await planAudit(
    sourceFiles(1),
    (request) => until(() => !isHeld).then(() => honestModel(request)),
    (baseUrl) => ({ providers: { local: { baseUrl } }, models: { default: 'local/scripted' } }),
  );
  const live = run(tasks[0]);
  await until(() => model.requests.length === 1);

  await expect(run(tasks[0], { isOvertaken: async () => true })).rejects.toThrow(FencedError);

  isHeld = false;
  expect([(await live).result.status, model.requests.length]).toEqual(['done', 1]);
});
