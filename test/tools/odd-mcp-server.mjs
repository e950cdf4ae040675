// An MCP server that lists its tools in ways that the protocol allows and few servers use.

import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const tool = (name, more) => ({ name, inputSchema: { type: 'object' }, ...more });
const pages = [
  [tool('notes.list'), tool('slow', { execution: { taskSupport: 'required' } })],
  [],
  [tool('notes_list', { inputSchema: { type: 'object', anyOf: [{ properties: { $top: {} }, required: ['$top'] }] } })],
  [tool(`${'long'.repeat(20)}_get`), tool(`${'long'.repeat(20)}_set`)],
];

const server = new Server({ name: 'odd', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
  const page = Number(params?.cursor ?? 0);
  return { tools: pages[page], nextCursor: pages[page + 1] && `${page + 1}` };
});
server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
  content: [{ type: 'text', text: `${params.name} got ${JSON.stringify(params.arguments)}` }],
}));
await server.connect(new StdioServerTransport());
