import type { McpServer } from '../contracts/config.ts';
import { UsageError } from '../contracts/errors.ts';
import type { OutsideTool } from '../contracts/outside-tool.ts';
import type { Storage } from '../workspace/snapshot/cache.ts';
import type { UserTool } from './define.ts';
import { McpConnection } from './mcp.ts';
import { loadTools } from './module.ts';

/** Where a process finds the tools that come from outside Muster. */
export interface ToolSources extends Storage {
  mcpServers?: Record<string, McpServer>;
  /** Those that were given to the worker in code. */
  tools?: UserTool[];
}

/** Loads a run's outside tools when they are first used. */
export class Toolbox {
  private readonly modules = new Map<string, Promise<UserTool[]>>();
  private readonly servers = new Map<string, McpConnection>();

  constructor(private readonly sources: ToolSources) {}

  async own({ name, from }: OutsideTool): Promise<UserTool> {
    const tools = 'module' in from ? await this.module(from.module) : (this.sources.tools ?? []);
    const tool = tools.find((known) => known.name === name);
    if (!tool)
      throw new UsageError(`This worker has no tool named ${name}. Give it the tools that the run was launched with.`);
    return tool;
  }

  module(ref: string): Promise<UserTool[]> {
    const tools = this.modules.get(ref) ?? loadTools(this.sources, ref);
    this.modules.set(ref, tools);
    return tools;
  }

  server(name: string): McpConnection {
    const settings = this.sources.mcpServers?.[name];
    if (!settings) throw new UsageError(`config.yaml names no MCP server "${name}". Add it under mcpServers.`);
    const server = this.servers.get(name) ?? new McpConnection(name, settings);
    this.servers.set(name, server);
    return server;
  }

  async close(): Promise<void> {
    await Promise.all([...this.servers.values()].map((server) => server.close()));
  }
}
