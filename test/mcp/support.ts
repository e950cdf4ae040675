import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import { packageRoot } from '../../src/contracts/package.ts';

/** `use` gives a tool's result, or the text of its error. */
export async function connect(env, ...flags) {
  const client = new Client({ name: 'test', version: '1' });
  const args = [join(packageRoot, 'dist/src/cli/main.js'), 'mcp', ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  onTestFinished(() => client.close());
  async function use(name, args = {}) {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
    return isError ? content[0].text : structuredContent;
  }
  return { client, use };
}
