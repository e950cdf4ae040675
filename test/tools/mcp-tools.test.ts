import { resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { McpConnection } from '../../src/tools/mcp.ts';
import { specForModels } from '../../src/tools/schema.ts';
import { planAudit } from '../support/agents.ts';
import { honestModel, sourceFiles } from '../support/audit.ts';
import { call } from '../support/muster.ts';

function describeServer(args, env = {}) {
  const connection = new McpConnection('odd', { command: process.execPath, args, env, readOnly: [], roles: [] });
  onTestFinished(() => connection.close());
  return connection.describe();
}

test("all of a server's callable tools are found, and described as models take them", async () => {
  const tools = await describeServer(['test/tools/odd-mcp-server.mjs']);

  const long = expect.stringMatching(/^odd_long\w{56}$/);
  const ambiguous = expect.stringMatching(/^odd_notes_list_\w{8}$/);
  expect(tools.map(({ name }) => name)).toEqual([ambiguous, 'odd_notes_list', long, long]);
  expect(tools[2].name).not.toBe(tools[3].name);
  expect(specForModels(tools[0]).parameters).toEqual({ type: 'object', properties: {} });
});

test('an agent is offered a schema that providers take, and the server gets the arguments that it knows', async () => {
  const offered = ({ body }) => body.tools.find((tool) => tool.function.name === 'odd_notes_list').function.parameters;
  const script = (request) =>
    request.turn === 0 ? call('odd_notes_list', { [offered(request).required[0]]: 3 }) : honestModel(request);
  const args = [resolve('test/tools/odd-mcp-server.mjs')];
  const config = (baseUrl) => ({
    providers: { local: { baseUrl } },
    models: { default: 'any' },
    mcpServers: { odd: { command: process.execPath, args, readOnly: ['notes_list'], roles: ['auditor'] } },
  });
  const { model, tasks, run } = await planAudit(sourceFiles(1), script, config, { tools: ['odd'] });

  await run(tasks[0]);

  expect(JSON.stringify(offered(model.requests[0]))).not.toMatch(/anyOf|\$top/);
  expect(model.requests[1].toolOutputs[0]).toContain('notes_list got {"$top":3}');
});

test('a server that does not start is quoted, without its variables', async () => {
  const failing = describeServer(['-e', 'throw new Error("Bad key " + process.env.KEY)'], { KEY: 'very-secret' });

  await expect(failing).rejects.toThrow('did not start: Error: Bad key [hidden]. Check');
});
