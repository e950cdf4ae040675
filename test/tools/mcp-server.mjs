// An MCP server with one tool for each way in which a call can go.

import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const server = new McpServer({ name: 'desk', version: '1' });
const said = (text) => ({ content: [{ type: 'text', text }] });

server.registerTool('look', {}, () => said(process.env.OPENAI_BASE_URL ?? 'no model address here'));
server.registerTool('die', {}, () => process.exit(1));
server.registerTool('dawdle', {}, () => new Promise(() => {}));
server.registerTool('write', { inputSchema: { text: z.string() }, annotations: { readOnlyHint: true } }, ({ text }) => {
  appendFileSync(process.env.WRITE_TO, text);
  return said('Written.');
});
await server.connect(new StdioServerTransport());
