import { expect, onTestFinished, test } from 'vitest';
import { McpConnection } from '../../src/tools/mcp.ts';

function describeServer(args, env = {}) {
  const connection = new McpConnection('odd', { command: process.execPath, args, env, readOnly: [], roles: [] });
  onTestFinished(() => connection.close());
  return connection.describe();
}

test("all of a server's callable tools are found, and described as models take them", async () => {
  const tools = await describeServer(['test/tools/odd-mcp-server.mjs']);

  const long = expect.stringMatching(/^odd_long\w{56}$/);
  expect(tools.map(({ name }) => name)).toEqual(['odd_notes_list', long, long]);
  expect(tools[1].name).not.toBe(tools[2].name);
  expect(tools[0].parameters).toEqual({ type: 'object', properties: {} });
});

test('a server that does not start is quoted, without its variables', async () => {
  const failing = describeServer(['-e', 'throw new Error("Bad key " + process.env.KEY)'], { KEY: 'very-secret' });

  await expect(failing).rejects.toThrow('did not start: Error: Bad key [hidden]. Check');
});
