import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { honestModel, playbookFile, sourceFiles } from '../support/audit.ts';
import { migrationFile } from '../support/migration.ts';
import { call, until, useMuster } from '../support/muster.ts';
import { tempFolder, tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();

/** Far from the defaults: it searches five times before each answer, and writes a lot. */
function laboriousModel(request) {
  const reply = request.turn < 5 ? call('search', { pattern: `f${request.turn}` }) : honestModel(request);
  return { ...reply, usage: { outputTokens: 2500 } };
}

const tokensOf = ({ usage }) => usage.inputTokens + usage.outputTokens;

test("one folder's audit corrects the estimate of another's, and a second audit is estimated by what changed", async () => {
  const { muster } = await setUp(laboriousModel);
  const audit = async (folder, ...flags) =>
    (await muster('audit', folder, '--playbook', playbookFile(), '--unit-files', '1', '--json', ...flags)).json;
  const files = sourceFiles(24);
  const [small, large] = [Object.entries(files).slice(0, 9), Object.entries(files).slice(9)].map((entries) =>
    tempFolder(Object.fromEntries(entries)),
  );

  const blind = await audit(large, '--dry-run');
  await audit(small, '--id', 'small');
  const informed = await audit(large, '--dry-run');
  const actual = tokensOf(await audit(large));

  expect([blind.basis.runs, informed.basis.runs]).toEqual([[], ['small']]);
  expect(blind.most.tokens).toBeLessThan(actual);
  expect(Math.abs(informed.likely.tokens / actual - 1)).toBeLessThan(0.25);
  expect(informed.least.tokens).toBeLessThan(actual);
  expect(informed.most.tokens).toBeGreaterThan(actual);

  writeFiles(large, { 'src/f010.js': 'export const changed = 1;\n' });
  const again = await audit(large, '--dry-run');
  expect(again.basis.stages[0]).toMatchObject({ name: 'auditors', agents: 15, reusedAgents: 14 });
  expect(again.likely.tokens).toBeLessThan(actual / 4);
  expect((await muster('audit', large, '--playbook', playbookFile(), '--unit-files', '1', '--dry-run')).stdout).toMatch(
    /auditors +scripted +15 .*about \S+ tokens \(\S+ to \S+\).*2 earlier runs.*would\s+be\s+reused/s,
  );
});

test("runs that were stopped, reused, damaged or another model's teach nothing, and gc leaves no trace of them", async () => {
  let isHeld = false;
  const { muster, start, model, env } = await setUp((request) =>
    isHeld && request.role === 'lead' ? new Promise(() => {}) : honestModel(request),
  );
  const args = ['audit', tempFolder(sourceFiles(2)), '--playbook', playbookFile()];
  const basisOf = async (...flags) => (await muster(...args, '--dry-run', '--json', ...flags)).json.basis.runs;
  await muster(...args, '--id', 'sound');
  await muster(...args, '--id', 'reused');
  isHeld = true;
  const host = start(...args, '--id', 'stopped', '--fresh');
  await until(() => model.requests.filter(({ role }) => role === 'lead').length === 2);
  await host.kill('SIGINT');
  expect(await basisOf()).toEqual(['sound']);
  await muster('cancel', 'stopped');
  expect(await basisOf()).toEqual(['sound']);
  expect(await basisOf('--model', 'another')).toEqual([]);

  const journals = join(env.MUSTER_STORE, 'runs/sound/journals');
  writeFileSync(join(journals, readdirSync(journals)[0], '00000.json'), 'damaged');
  expect(await basisOf()).toEqual([]);

  await muster('gc', '--older-than', '0', '--keep', '1');
  expect(readdirSync(join(env.MUSTER_STORE, 'launches'))).toEqual([expect.stringMatching(/-stopped$/)]);
});

test('a migration is estimated by the units that its rules leave, up to a model for each', async () => {
  const { muster } = await setUp(honestModel);
  const repository = tempRepository(Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`${n}.txt`, 'old\n'])));
  const migratorsWith = async (fields) => {
    const { json } = await muster('migrate', repository, '--playbook', migrationFile(fields), '--dry-run', '--json');
    return { ...json.basis.stages.find(({ name }) => name === 'migrators'), most: json.most.tokens };
  };

  const ruled = await migratorsWith({ rewrites: [{ regex: 'old', fix: 'new' }] });
  const unruled = await migratorsWith({});

  expect(ruled.agents).toBeLessThan(5);
  expect(unruled.agents).toBeGreaterThan(20);
  expect(unruled.most).toBeGreaterThan((100 * unruled.inputTokens) / unruled.agents);
});

test('a question is estimated by its mode', async () => {
  const { muster } = await setUp(honestModel);
  const folder = tempFolder({ 'a.md': 'Tea is served at four.\n' });
  const estimateIn = async (mode) => (await muster('ask', 'When?', folder, '--mode', mode, '--dry-run', '--json')).json;

  const [single, split] = [await estimateIn('single'), await estimateIn('subagents')];

  expect(single.basis.stages.map(({ name }) => name)).toEqual(['researchers', 'lead']);
  expect(split.likely.tokens).toBeGreaterThan(2 * single.likely.tokens);
});
