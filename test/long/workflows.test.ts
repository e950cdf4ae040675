import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { scaffold } from '../../src/client/maintenance/scaffold.ts';
import { compileWorkflow } from '../../src/kinds/custom/compile.ts';
import { kinds } from '../../src/kinds/index.ts';
import { loadPlaybook, playbookFile } from '../../src/launch/playbooks.ts';
import { playbookSchema } from '../../src/plan/playbook-schema.ts';
import { call, useMuster } from '../support/muster.ts';
import { tempFolder, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const HEAD = "import { defineWorkflow } from 'muster-agents/workflow';\n";

test.each([
  [
    'a syntax error',
    `${HEAD}export default defineWorkflow(async () => {\n  const = 1;\n});`,
    /flow\.ts:3: Expected identifier/,
  ],
  [
    'a forbidden import',
    `${HEAD}import { readFileSync } from 'node:fs';\nreadFileSync('a');`,
    /flow\.ts:2: .*cannot import node:fs/,
  ],
  ['a missing import', `${HEAD}\nimport './gone.ts';`, /flow\.ts:3: Could not resolve/],
])('%s is refused with its file and line', async (_, source, message) => {
  await expect(compileWorkflow(join(tempFolder({ 'flow.ts': source }), 'flow.ts'))).rejects.toThrow(message);
});

test('results keep their order across continue-as-new, an edit to the file changes nothing, and a thrown error names its line', async () => {
  const source = `${HEAD}export default defineWorkflow(async (run, count: number) => {
  const items = Array.from({ length: count }, (_, n) => n);
  const fanOut = () => run.fanOut(items, (n) => ({ task: 'Say ' + n })).catch(() => []);
  const [results, one] = await Promise.all([fanOut(), run.subagent({ task: 'Say last' })]);
  throw new Error([...results, one].map(({ summary, error }) => error ?? summary).join());
});`;
  const folder = tempFolder({ 'flow.ts': source });
  const { muster, model } = await setUp(({ brief }) =>
    brief.endsWith(' 3') ? { finish: 'content_filter' } : call('submit_result', { summary: brief.split(' ').at(-1) }),
  );

  const paused = await muster(
    'run',
    join(folder, 'flow.ts'),
    folder,
    '--input',
    '12',
    '--budget-tokens',
    '1',
    '--history-events',
    '50',
    '--json',
  );
  expect(paused.json.status).toBe('paused');
  writeFiles(folder, { 'flow.ts': 'broken (' });
  const { code, stderr } = await muster('resume', 'last', '--budget-tokens', '1m', '--concurrency', '3');

  expect(code).toBe(2);
  expect(stderr).toMatch(/flow\.ts:6: Error: 0,1,2,the provider refused to answer,4,5,6,7,8,9,10,11,last/);
  expect(model.requests).toHaveLength(13);
});

test("an MCP server's tools read freely only where the user says so, and one that dies gives a tool error", async () => {
  const home = tempFolder();
  const server = {
    command: process.execPath,
    args: [join(process.cwd(), 'test/tools/mcp-server.mjs')],
    readOnly: ['look', 'die', 'dawdle'],
    roles: ['auditor'],
    timeoutSeconds: 2,
  };
  const { muster, model, env } = await setUp((request) => {
    if (request.role === 'lead')
      return request.turn === 0 && !request.brief.includes('Action')
        ? call('desk_write', { text: 'hello' })
        : call('submit_decision', { summary: 'Done.' });
    const names = ['desk_die', 'desk_look', 'desk_dawdle', 'desk_write'];
    return request.turn === 0
      ? { calls: names.flatMap((name) => call(name).calls) }
      : call('submit_result', { summary: 'Read.' });
  });
  const written = join(home, 'written.txt');
  writeFiles(env.MUSTER_HOME, {
    'config.yaml': JSON.stringify({ mcpServers: { desk: { ...server, env: { WRITE_TO: written } } } }),
  });

  const waiting = await muster('audit', tempFolder({ 'a.js': 'a\n' }), '--goal', 'Look.', '--tools', 'desk', '--json');

  expect(waiting.json.actions).toMatchObject([{ kind: 'desk_write', status: 'requested' }]);
  const outputs = model.requests[1].toolOutputs;
  expect(outputs[1]).toContain('1|no model address here');
  expect([0, 2, 3].map((index) => JSON.parse(outputs[index]).code)).toEqual([
    'tool_failed',
    'tool_failed',
    'unknown_tool',
  ]);
  expect((await muster('approve', 'last', 'a1')).code).toBe(0);
  expect(readFileSync(written, 'utf8')).toBe('hello');
});

test('what init writes is valid, overwrites nothing, and fits the published schema', async () => {
  const folder = tempFolder();
  const published = JSON.parse(readFileSync('playbooks/schema.json', 'utf8'));
  expect(published).toEqual(playbookSchema(playbookFile({ kinds })));
  const schema = z.fromJSONSchema(published);
  for (const kind of ['audit', 'migration']) {
    const { file } = await scaffold(kind, join(folder, `${kind}.yaml`));
    expect((await loadPlaybook({ kinds }, file)).kind).toBe(kind);
    expect(schema.safeParse(parse(readFileSync(file, 'utf8'))).error).toBeUndefined();
    await expect(scaffold(kind, file)).rejects.toThrow('already exists');
  }
  const audit = { kind: 'audit', name: 'a', files: 'one glob', checks: [{ id: 'a', description: 'A.' }] };
  expect([audit, { ...audit, fles: [] }].map((playbook) => schema.safeParse(playbook).success)).toEqual([true, false]);
});
