import { basename, extname } from 'node:path';
import { z } from 'zod';
import { UsageError } from '../../contracts/errors.ts';
import type { RunRequest } from '../../contracts/manifest.ts';
import type { LaunchOptions } from '../../launch/options.ts';
import { existingPath, requestOf } from '../../launch/request.ts';
import { describeTool } from '../../launch/tools.ts';
import { putArtifact } from '../../store/artifacts.ts';
import type { UserTool } from '../../tools/define.ts';
import type { KindLaunch, LaunchContext } from '../kind.ts';
import type { WorkflowPlaybook } from './types.ts';

export interface WorkflowOptions extends LaunchOptions {
  /** A TypeScript or JavaScript file, or a workflow that a team's own workers serve, with the tools that they were given. */
  workflow: string | { workflowType: string; taskQueue: string; tools?: UserTool[] };
  /** Plain JSON. */
  input?: unknown;
}

const MAX_INPUT_CHARS = 1_000_000;

const TeamWorkflow = z.object({ workflowType: z.string(), taskQueue: z.string() }).loose();

/** It may have all its work in its tools, so neither an empty scope nor the lack of a model is refused. */
export const workflowLaunch: KindLaunch<WorkflowOptions> = {
  options: { workflow: z.union([z.string(), TeamWorkflow]), input: z.unknown().optional() },
  request: workflowRequest,
};

async function workflowRequest(context: LaunchContext, options: WorkflowOptions): Promise<RunRequest> {
  const { workflow, input = null } = options;
  if (JSON.stringify(input).length > MAX_INPUT_CHARS)
    throw new UsageError('The input is over 1 MB. Put it in a file that a tool reads.');
  const common = { kind: 'workflow', exclude: [], context: [], input } satisfies Partial<WorkflowPlaybook>;
  if (typeof workflow !== 'string') {
    const { tools = [], ...code } = workflow;
    if (context.server !== 'cluster')
      throw new UsageError("A team's own workers are on an outside server. Set TEMPORAL_ADDRESS.");
    const request = await requestOf(options, { ...common, name: code.workflowType, code });
    return { ...request, workerTools: tools.map((tool) => describeTool(tool, { worker: true })) };
  }
  const file = await existingPath(workflow, 'Name a workflow, such as one that `muster init workflow` writes.');
  const { compileWorkflow } = await import('./compile.ts');
  const bundle = await putArtifact(context.store, await compileWorkflow(file));
  return requestOf(options, { ...common, name: basename(file, extname(file)), code: { bundle } });
}
