import type { CliCommand } from '../command.ts';
import { Exit } from '../exit.ts';
import { LIMITS, type LimitFlags } from '../options.ts';

export const mcp: CliCommand<LimitFlags> = {
  name: 'mcp',
  description: 'let a coding agent launch and read runs, over MCP on standard input and output',
  arguments: [['[path]', 'the folder outside which it can neither launch nor read', { default: '.' }]],
  flags: [...LIMITS],
  async run([path], flags, session) {
    const { serveMcp } = await import('../../mcp/server.ts');
    await serveMcp(session, path, flags);
    return Exit.complete;
  },
};
