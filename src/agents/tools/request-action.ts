import type { LeadTask, LeadWork } from '../../contracts/agent.ts';
import type { ToolOutcome } from '../../contracts/journal.ts';
import { outwardEffect } from '../../effects/index.ts';
import { argumentsForTool, specForModels } from '../../tools/schema.ts';
import type { RunContext } from '../run-context.ts';
import { defineTool, type Tool, type ToolContext, toolError } from './tool.ts';

type LeadContext = ToolContext<LeadTask, LeadWork>;

const MAX_REQUESTS = 20;

/** The lead's side-effecting tools. Calling one only records a request. */
export function actionTools({ kind, manifest: { request, tools = [] } }: RunContext): Tool<LeadTask, LeadWork>[] {
  const effects = [...(kind.effects ?? []), ...(request.allow ?? []).flatMap((name) => outwardEffect(name) ?? [])];
  const builtIn = effects.flatMap(({ kind: name, tool }) =>
    tool ? defineTool({ name, ...tool, run: (args, context: LeadContext) => record(name, args, context) }) : [],
  );
  const outside = tools
    .filter((tool) => tool.kind === 'action')
    .map(
      (tool): Tool<LeadTask, LeadWork> => ({
        spec: specForModels({ ...tool, description: `Ask a person for this action. ${tool.description}` }),
        run: (args, context) => record(tool.name, argumentsForTool(tool, args), context),
      }),
    );
  return [...builtIn, ...outside];
}

async function record(
  kind: string,
  args: Record<string, unknown>,
  { work }: LeadContext,
): Promise<ToolOutcome<LeadWork>> {
  if (work.requests.length >= MAX_REQUESTS) {
    return toolError('too_many', `A round can ask for ${MAX_REQUESTS} actions.`, 'Call submit_decision.');
  }
  const output =
    'Recorded, and not done: a person decides after you call submit_decision. You will be told the outcome.';
  return { output, work: { requests: [...work.requests, { kind, args }] } };
}
