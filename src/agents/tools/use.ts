import type { Assignment } from '../../contracts/agent.ts';
import type { ToolOutcome, ToolStep } from '../../contracts/journal.ts';
import { parseJson } from '../../contracts/json.ts';
import type { ToolCall } from '../../contracts/model.ts';
import { artifactPath, withArtifacts } from '../../workspace/snapshot/cited-artifacts.ts';
import { roomOf } from '../limits.ts';
import { type Role, toolsOf } from '../role.ts';
import type { RunContext } from '../run-context.ts';
import { type Transcript, tokensIn } from '../transcript.ts';
import { type ToolContext, toolError } from './tool.ts';
import { writeHandoff } from './write-handoff.ts';

interface ToolCaller {
  role: Role;
  transcript: Transcript;
  context: RunContext;
  task: Assignment;
  signal: AbortSignal;
  searchModels?: ToolContext['searchModels'];
}

const MAX_PAGE_BYTES = 24_000;
/** The share of the window that reading may fill. The rest leaves room to finish or hand off. */
const FULL_AT = 0.9;

/** Permissions and schemas are enforced here, since servers ignore both. */
export async function useTool(call: ToolCall, caller: ToolCaller): Promise<ToolStep> {
  const outcome = await outcomeOf(call, caller);
  return { type: 'tool', name: call.name, ...outcome, output: outcome.output.toWellFormed() };
}

async function outcomeOf(
  call: ToolCall,
  { role, transcript, context, task, signal, searchModels }: ToolCaller,
): Promise<ToolOutcome> {
  const offered = transcript.context.tools.map((spec) => spec.name);
  const tool = [...toolsOf(task, context), writeHandoff].find(({ spec }) => spec.name === call.name);
  if (!tool || !offered.includes(call.name)) {
    return toolError('unknown_tool', `You have no tool named ${call.name}.`, `Use one of: ${offered.join(', ')}.`);
  }
  const args = parseJson(call.arguments.trim() || '{}');
  if (args === undefined || transcript.lastReply?.end === 'length') {
    const message = 'The arguments are cut off, or are not JSON.';
    return toolError('bad_arguments', message, `Call ${call.name} again with one whole JSON object.`);
  }

  const room = roomOf(transcript.opening.model);
  const { work } = transcript;
  const outline = role.outline(task);
  const cited = (outline.findings ?? []).flatMap(({ evidence }) => evidence);
  // The store holds other runs' artifacts too, so knowing a ref is not enough.
  const mayRead = (ref: string) =>
    work.artifacts.some((own) => own.ref === ref) || cited.some(({ path }) => path === artifactPath(ref));
  const outcome = await tool.run(args, {
    ...context,
    source: withArtifacts((await role.view?.(task, context, work)) ?? context.source, context.store, mayRead),
    task,
    outline,
    work,
    uses: transcript.uses.get(call.name) ?? 0,
    pageBytes: Math.min(MAX_PAGE_BYTES, Math.floor(room / 2)),
    signal,
    searchModels,
  });
  const onlyRead = (!outcome.work || tool.onlyReads) && !outcome.finished && !outcome.handoff && !outcome.error;
  if (onlyRead && transcript.context.tokens + tokensIn(outcome.output) > FULL_AT * room) {
    return toolError('context_full', 'There is no room for this output.', 'Ask for less at a time, or finish.');
  }
  return outcome;
}
