import { z } from 'zod';
import { outwardActions } from '../contracts/actions.ts';
import { countBy } from '../contracts/collections.ts';
import { UsageError } from '../contracts/errors.ts';
import type { RunRequest } from '../contracts/manifest.ts';
import type { OutsideTool } from '../contracts/outside-tool.ts';
import type { LaunchContext } from '../kinds/kind.ts';
import { putArtifact } from '../store/artifacts.ts';
import type { UserTool } from '../tools/define.ts';
import { specForModels } from '../tools/schema.ts';
import { Toolbox } from '../tools/toolbox.ts';
import { existingPath } from './request.ts';

const DEFAULT_ROLES = ['subagent', 'researcher'];
/** OpenAI takes 128 tools in a request, and no role has over 16 of its own. */
export const MAX_TOOLS_OF_A_ROLE = 112;

const RESERVED =
  /^(list_|submit_)(files|findings|questions|result|verdicts|decision)$|^(read|edit|write|move)_(file|artifact|finding|handoff)$|^(search|ranked_search|rewrite|run_test|run_setup|create_branch|push_update|continue_after_pilot)$/;

/** Describes the tools once, at launch. A file's are stored with the run, so that editing it changes nothing. */
export async function pinTools(
  context: LaunchContext,
  { tools: names = [], workerTools = [] }: RunRequest,
): Promise<OutsideTool[] | undefined> {
  const { home, store, config } = context;
  const toolbox = new Toolbox({ home, store, mcpServers: config.mcpServers });
  const tools = [...workerTools];
  try {
    for (const name of names)
      tools.push(...(await (/[./\\]/.test(name) ? toolsIn(name, context, toolbox) : toolbox.server(name).describe())));
  } finally {
    await toolbox.close();
  }
  checkNames(tools);
  checkOffered(tools);
  return tools.length > 0 ? tools : undefined;
}

function checkNames(tools: OutsideTool[]): void {
  const taken = new Set<string>(outwardActions);
  for (const { name } of tools) {
    if (taken.has(name) || RESERVED.test(name) || !/^[\w-]{1,64}$/.test(name)) {
      throw new UsageError(
        `A tool cannot be named "${name}". Give each its own name, of up to 64 letters, digits, "_" and "-".`,
      );
    }
    taken.add(name);
  }
}

/** What a provider would refuse in every request is refused here, once. */
function checkOffered(tools: OutsideTool[]): void {
  for (const tool of tools) specForModels(tool);
  const holders = tools.flatMap(({ kind, roles }) => (kind === 'action' ? 'lead' : [...new Set(roles)]));
  for (const [role, count] of countBy(holders, (holder) => holder)) {
    if (count <= MAX_TOOLS_OF_A_ROLE) continue;
    throw new UsageError(
      `The ${role} would hold ${count} outside tools, and models take ${MAX_TOOLS_OF_A_ROLE} beside Muster's own. ` +
        'Give --tools fewer, or start a server with fewer. The lead holds every tool that is not read-only.',
    );
  }
}

async function toolsIn(path: string, { store }: LaunchContext, toolbox: Toolbox): Promise<OutsideTool[]> {
  const { compileTools } = await import('../tools/compile.ts');
  const file = await existingPath(path, 'Give --tools a file, or the name of an MCP server.');
  const module = await putArtifact(store, await compileTools(file));
  const tools = await toolbox.module(module);
  if (tools.length === 0)
    throw new UsageError(`${path} exports no tool. Export what defineReadTool or defineAction returns.`);
  return tools.map((tool) => describeTool(tool, { module }));
}

export function describeTool(tool: UserTool, from: OutsideTool['from']): OutsideTool {
  const { $schema: _, ...parameters } = z.toJSONSchema(tool.args, { io: 'input', unrepresentable: 'any' });
  const roles = tool.kind === 'read' ? (tool.roles ?? DEFAULT_ROLES) : [];
  return { name: tool.name, description: tool.description, parameters, kind: tool.kind, roles, from };
}
